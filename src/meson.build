cc = meson.get_compiler('c')
if cc.get_id() == 'msvc'
  error(
    'tercel cannot be built with MSVC, which lacks the attributes and builtins that it uses.',
    'In the Visual Studio Installer, add "C++ Clang Compiler for Windows", or install LLVM.',
    'Then set the environment variable CC to clang-cl, and build again.',
  )
endif

# The vector instruction sets of this family of processors, slowest first, with the features that
# simd/isa.c checks for each. Every processor of the family has `baseline`, so that is the set of
# whatever is compiled only once.
vector_sets = {}
baseline = 'portable'
flags = ['-D_GNU_SOURCE']
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt']
  avx512 = ['-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512ifma', '-mavx512vbmi', '-mavx512vbmi2', '-mavx512vl']
  vector_sets = {'sse2': [], 'avx2': avx2, 'avx512': avx2 + avx512}
  baseline = 'sse2'
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  vector_sets = {'neon': []}
  baseline = 'neon'
endif
known_sets = {'portable': []} + vector_sets

wanted = get_option('kernels')
if not get_option('simd') or (wanted == [] and vector_sets == {})
  wanted = ['portable']
elif wanted == []
  wanted = vector_sets.keys()
endif
foreach isa : wanted
  assert(isa in known_sets, f'The kernels `@isa@` are for another family of processors')
endforeach
if 'portable' in wanted
  baseline = 'portable'
endif

instruction_sets = {}
set_flags = {}
each_isa = ''
foreach isa, isa_flags : known_sets
  set_flags += {isa: isa_flags + [f'-DTC_ISA=@isa@', '-DTC_ISA_' + isa.to_upper()]}
  if isa in wanted
    instruction_sets += {isa: isa_flags}
    each_isa += f'X(@isa@,a)'
  endif
endforeach
has_wide_set = 'avx2' in wanted or 'avx512' in wanted
if has_wide_set or 'sse2' in wanted
  flags += '-DTC_X86_KERNELS'
endif
flags += f'-DTC_EACH_ISA(X,a)=@each_isa@'
flags += cc.get_supported_arguments(
  # Debian's debug headers are links to the ordinary ones, beside a pyconfig.h of their own.
  '-fno-canonical-system-headers',
  '-fno-plt',
  '-fno-strict-aliasing',
  # Packing a token's fields into vector registers keeps them out of the ordinary ones.
  cc.get_id() == 'clang-cl' ? '/clang:-fno-slp-vectorize' : '-fno-tree-slp-vectorize',
)
if host_machine.system() == 'windows'
  # Microsoft's headers would call standard functions such as getenv deprecated.
  flags += '-D_CRT_SECURE_NO_WARNINGS'
  # CPython's private headers include windows.h, whose parts for graphics take names like PATTERN.
  flags += ['-DNOGDI', '-DNOUSER', '-DNOMINMAX']
endif

config = configuration_data()
config.set_quoted('TC_VERSION', meson.project_version())
config.set_quoted('TC_COMPILER', cc.get_id() + ' ' + cc.version())

# Each folder adds its files to these lists.
shared_sources = []  # compiled once
isa_sources = []  # compiled for every instruction set
wide_sources = []  # compiled for AVX2, and again for the processors that lack it
foreach folder : ['base', 'simd', 'text']
  subdir(folder)
endforeach
# These know nothing of Python, so they must not be given its header.
plain_sources = shared_sources
shared_sources = []
foreach folder : ['cpy', 'io', 'plan', 'values', 'engine', 'formats', 'compat', 'compat/msgpack', 'module']
  subdir(folder)
endforeach
configure_file(output: 'tercel_config.h', configuration: config)

tables = custom_target(
  output: 'tables.c',
  input: '../tools/make_tables.py',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

dependencies = [python.dependency(include_type: 'system'), dependency('threads')]
# A shared unit serves more than one set, so it calls the chosen kernels: see simd/isa.h.
shared = ['-DTC_SHARED_UNIT']
# ccache would not cache a unit that uses a precompiled header.
precompiled = 'ccache' in ' '.join(cc.cmd_array()) ? [] : ['cpy/precompiled/common.h']
# Few processors lack AVX2. The copies that only they run build in half the time at this level, and
# take about a tenth more instructions.
modest = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# Each is a name, a set, sources and flags.
libraries = []
foreach isa, _ : instruction_sets
  libraries += [[isa, isa, isa_sources, []]]
endforeach
if has_wide_set
  libraries += [['wide', 'avx2', wide_sources, shared]]
endif
if baseline in wanted
  libraries += [['narrow', baseline, wide_sources, shared]]
endif

shared_flags = flags + set_flags[baseline] + shared
kernels = [static_library('plain', plain_sources + tables, c_args: shared_flags, gnu_symbol_visibility: 'hidden')]
foreach each : libraries
  is_fallback = has_wide_set and not each[1].startswith('avx')
  kernels += static_library(
    each[0],
    each[2],
    c_args: flags + set_flags[each[1]] + each[3],
    c_pch: precompiled,
    override_options: is_fallback ? modest : [],
    dependencies: dependencies,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

core = python.extension_module(
  '_core',
  shared_sources,
  c_args: shared_flags,
  c_pch: precompiled,
  dependencies: dependencies,
  link_whole: kernels,
  install: true,
  subdir: 'tercel',
)
