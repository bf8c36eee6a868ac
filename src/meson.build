# Each folder adds its files: those that are compiled once, and those for every instruction set.
shared_sources = []
isa_sources = []
foreach folder : ['base', 'simd', 'text', 'cpy', 'io', 'plan', 'values', 'engine', 'formats', 'compat', 'module']
  subdir(folder)
endforeach

# These match TC_EACH_ISA and the checks in simd/isa.c.
instruction_sets = {'portable': []}
kernel_flags = []
if get_option('simd') and host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt']
  instruction_sets += {
    'sse2': [],
    'avx2': avx2,
    'avx512': avx2 + [
      '-mavx512bw',
      '-mavx512cd',
      '-mavx512dq',
      '-mavx512ifma',
      '-mavx512vbmi',
      '-mavx512vbmi2',
      '-mavx512vl',
    ],
  }
  kernel_flags = ['-DTC_X86_KERNELS']
elif get_option('simd') and host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  instruction_sets += {'neon': []}
  kernel_flags = ['-DTC_NEON_KERNELS']
endif

cc = meson.get_compiler('c')
flags = ['-D_GNU_SOURCE'] + kernel_flags + cc.get_supported_arguments(
  # Debian's debug headers are links to the ordinary ones, beside a pyconfig.h of their own.
  '-fno-canonical-system-headers',
  '-fno-plt',
  '-fno-strict-aliasing',
  # Packing a token's fields into vector registers keeps them out of the ordinary ones.
  '-fno-tree-slp-vectorize',
)

configure_file(
  output: 'tercel_config.h',
  configuration: {
    'TC_VERSION': '"@0@"'.format(meson.project_version()),
    'TC_COMPILER': '"@0@ @1@"'.format(cc.get_id(), cc.version()),
    'TC_EACH_FORMAT(X)': ' '.join(each_format),
  },
)

tables = custom_target(
  output: 'tables.c',
  input: '../tools/make_tables.py',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

dependencies = [python.dependency(include_type: 'system'), dependency('threads')]

kernels = []
foreach isa, isa_flags : instruction_sets
  kernels += static_library(
    isa,
    isa_sources,
    c_args: flags + isa_flags + [f'-DTC_ISA=@isa@', '-DTC_ISA_' + isa.to_upper()],
    dependencies: dependencies,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

core = python.extension_module(
  '_core',
  shared_sources + tables,
  c_args: flags,
  dependencies: dependencies,
  link_whole: kernels,
  install: true,
  subdir: 'tercel',
)
