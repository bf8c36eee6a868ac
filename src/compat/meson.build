shared_sources += files(
  'drop_ins.c',
  'orjson_dumps.c',
  'orjson_loads.c',
  'stdlib_dumps.c',
  'stdlib_loads.c',
)
