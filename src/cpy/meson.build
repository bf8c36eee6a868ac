shared_sources += files(
  'assembly.c',
  'bytes.c',
  'callbacks.c',
  'collector.c',
  'containers.c',
  'instances.c',
  'internals.c',
  'names.c',
  'numbers.c',
  'stdlib.c',
  'str.c',
)
