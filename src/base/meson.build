shared_sources += files(
  'pages.c',
  'stack.c',
)
