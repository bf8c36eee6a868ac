shared_sources += files(
  'buffer.c',
  'raw.c',
  'struct/define.c',
  'struct/fields.c',
  'struct/functions.c',
  'struct/lifetime.c',
  'struct/markers.c',
  'struct/meta.c',
  'struct/methods.c',
)
