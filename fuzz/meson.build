core_objects = core.extract_all_objects(recursive: false)
headers = include_directories('../src')

guided = get_option('fuzzers') == 'libfuzzer'

if guided
  executable(
    'driver',
    'driver.c',
    objects: core_objects,
    link_whole: kernels,
    c_args: flags,
    include_directories: headers,
    dependencies: [python.dependency(embed: true, include_type: 'system'), dependency('threads'), cc.find_library('m')],
    link_args: '-fsanitize=fuzzer',
    build_rpath: python.get_variable('LIBDIR'),
  )
endif

check_flags = flags + (guided ? [] : ['-DTC_REPLAYING'])
vector_checks = []
foreach isa, isa_flags : instruction_sets
  vector_checks += static_library(
    'check_' + isa,
    'kernels_vector.c',
    c_args: check_flags + isa_flags + [f'-DTC_ISA=@isa@', '-DTC_ISA_' + isa.to_upper()],
    include_directories: headers,
  )
endforeach

# From an archive the linker takes only what is used, so this program is without Python.
core_archive = static_library('core', objects: core_objects)
executable(
  'kernels',
  guided ? ['kernels.c'] : ['kernels.c', 'replay.c'],
  c_args: check_flags,
  include_directories: headers,
  link_with: vector_checks + kernels + core_archive,
  dependencies: cc.find_library('m'),
  link_args: guided ? ['-fsanitize=fuzzer'] : [],
)
