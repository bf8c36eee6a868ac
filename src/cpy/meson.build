shared_sources += files(
  'assembly.c',
  'bytes.c',
  'callbacks.c',
  'collector.c',
  'containers.c',
  'internals.c',
  'names.c',
  'numbers.c',
  'stdlib.c',
  'str.c',
)
