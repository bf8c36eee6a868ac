shared_sources += files(
  'array.c',
  'cache.c',
  'constraints.c',
  'load.c',
  'plan.c',
)
