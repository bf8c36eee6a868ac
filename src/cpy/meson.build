shared_sources += files(
  'bytes.c',
  'containers.c',
  'internals.c',
  'names.c',
  'numbers.c',
  'stdlib.c',
  'str.c',
)
