shared_sources += files('keywords.c', 'module.c', 'packer.c', 'packing.c', 'queue.c', 'unpacker.c')
wide_sources += files('unpacking.c')

# A set without a copy of its own has another name for the copy that serves it.
foreach isa, _ : instruction_sets
  copy = isa.startswith('avx') ? 'avx2' : baseline
  foreach symbol : copy == isa ? [] : ['tc_msgpack_walk', 'tc_msgpack_unpack']
    config.set(f'@symbol@_@isa@', f'@symbol@_@copy@')
  endforeach
endforeach
