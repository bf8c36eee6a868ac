shared_sources += files(
  'rows.c',
  'scalars.c',
  'table.c',
  'table_load.c',
)
