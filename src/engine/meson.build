shared_sources += files(
  'options.c',
)
subdir('encode')
subdir('decode')
subdir('columns')
