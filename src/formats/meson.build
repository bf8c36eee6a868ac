# Each format has the units below, and the files listed here, which are compiled once.
formats = {
  'json': ['format.c', 'reformat.c'],
  'msgpack': ['format.c', 'ext.c'],
  'cbor': ['format.c', 'freeze.c', 'references.c'],
  'bson': ['format.c'],
  'bon8': ['format.c'],
}

shared_sources += files('builtins/to_builtins.c')

# Each unit's file, and the symbol that it defines.
units = {
  'encode.c': 'encode',
  'decode.c': 'decode',
  'split.c': 'splitter',
  'to_columns.c': 'to_columns',
  'from_columns.c': 'from_columns',
}

# The units take most of the build's time, and only JSON's gain from every instruction set. Those of
# a binary format that copy text gain from AVX2, and use AVX-512 only through the UTF-8 kernels.
wide_units = ['encode.c', 'decode.c']

each_format = []
foreach name, sources : formats
  each_format += f'X(@name@)'
  foreach source : sources
    shared_sources += files(name / source)
  endforeach
  foreach unit, symbol : units
    if name == 'json'
      isa_sources += files(name / unit)
      continue
    endif
    is_wide = unit in wide_units
    if is_wide
      wide_sources += files(name / unit)
    else
      shared_sources += files(name / unit)
    endif
    # A set without a copy of its own has another name for the copy that serves it.
    foreach isa, _ : instruction_sets
      copy = is_wide and isa.startswith('avx') ? 'avx2' : baseline
      if copy != isa
        config.set(f'tc_@name@_@symbol@_@isa@', f'tc_@name@_@symbol@_@copy@')
      endif
    endforeach
  endforeach
endforeach
config.set('TC_EACH_FORMAT(X)', ' '.join(each_format))
