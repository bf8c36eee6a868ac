shared_sources += files(
  'array.c',
  'cache.c',
  'constraints.c',
  'kinds.c',
  'load.c',
  'load_models.c',
  'plan.c',
  'routes.c',
)
