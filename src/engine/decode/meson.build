shared_sources += files(
  'census.c',
  'decoder.c',
  'nested_tags.c',
  'path.c',
  'shapes.c',
)
subdir('typed')
