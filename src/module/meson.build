shared_sources += files(
  'converting.c',
  'core.c',
  'decoding.c',
  'encoding.c',
  'settings.c',
  'stream.c',
  'tables.c',
  'targets.c',
)
subdir('stream')

# The stubs have the docstrings and the signatures of what is written in C.
package = meson.project_source_root() / 'python/tercel'
stubs = []
foreach module : ['_coders', '_core', '_core_structs', 'compat/msgpack/_cmsgpack'] + formats.keys()
  is_package = import('fs').is_dir(package / module)
  stubs += files(package / module + (is_package ? '/__init__.pyi' : '.pyi'))
endforeach
shared_sources += custom_target(
  output: 'tercel_docstrings.h',
  input: ['../../tools/make_docstrings.py', stubs],
  command: [python, '@INPUT0@', '@OUTPUT@', stubs],
)
