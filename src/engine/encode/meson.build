shared_sources += files(
  'array_view.c',
  'classify.c',
  'encoder.c',
  'entries.c',
  'order.c',
  'type_hooks.c',
)
