project(
  'tercel',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'],
)

python = import('python').find_installation(pure: false)
subdir('src')
if get_option('fuzzers') != 'none'
  subdir('fuzz')
endif
caches = ['__pycache__']
packages = [
  '_cli', '_errors', '_integrations', '_introspect', '_io', '_numpy', '_tables', '_types', '_wrapped',
  'bson', 'cbor', 'compat', 'compat/msgpack',
]
foreach package : packages
  caches += package / '__pycache__'
endforeach
install_subdir(
  'python/tercel',
  install_dir: python.get_install_dir(),
  exclude_directories: caches,
)
