shared_sources += files(
  'census.c',
  'decoder.c',
  'shapes.c',
)
subdir('typed')
