shared_sources += files(
  'facts.c',
  'fault.c',
  'input.c',
  'message.c',
  'out.c',
)
