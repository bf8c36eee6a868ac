shared_sources += files(
  'census.c',
  'decoder.c',
  'shapes.c',
  'typed/array_builder.c',
  'typed/containers.c',
  'typed/detours.c',
  'typed/errors.c',
  'typed/objects.c',
  'typed/scalars.c',
)
