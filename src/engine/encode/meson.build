shared_sources += files(
  'array_view.c',
  'class_cache.c',
  'classify.c',
  'encoder.c',
  'entries.c',
  'form_objects.c',
  'forms.c',
  'order.c',
  'pauses.c',
  'type_hooks.c',
  'ways.c',
)
