# Each format has encode.c, decode.c and split.c, which are compiled for every instruction set, and
# the files listed here, which are compiled once.
formats = {
  'json': ['format.c', 'reformat.c'],
  'msgpack': ['format.c', 'ext.c'],
  'cbor': ['format.c', 'freeze.c', 'references.c'],
  'bson': ['format.c'],
  'bon8': ['format.c'],
}

shared_sources += files('builtins/to_builtins.c')

each_format = []
foreach name, sources : formats
  each_format += f'X(@name@)'
  isa_sources += files(name / 'encode.c', name / 'decode.c', name / 'split.c')
  foreach source : sources
    shared_sources += files(name / source)
  endforeach
endforeach
