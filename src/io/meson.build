shared_sources += files(
  'fault.c',
  'input.c',
  'out.c',
)
