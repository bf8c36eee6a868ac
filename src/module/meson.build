shared_sources += files(
  'converting.c',
  'core.c',
  'decoding.c',
  'encoding.c',
  'settings.c',
  'stream.c',
  'targets.c',
)
subdir('stream')
