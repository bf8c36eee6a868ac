shared_sources += files(
  'array_builder.c',
  'containers.c',
  'counts.c',
  'dataclasses.c',
  'detours.c',
  'errors.c',
  'objects.c',
  'scalars.c',
  'validate.c',
)
