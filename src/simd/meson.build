shared_sources += files(
  'isa.c',
  'x86.c',
)
