shared_sources += files(
  'converting.c',
  'core.c',
  'decoding.c',
  'encoding.c',
  'settings.c',
  'stream.c',
  'tables.c',
  'targets.c',
)
subdir('stream')
