shared_sources += files(
  'base64.c',
  'binary_parse.c',
  'digits.c',
  'float_format.c',
  'kernels.c',
  'number_parse.c',
  'rfc3339.c',
  'time_parse.c',
)
isa_sources += files('utf8_decode.c', 'utf8_encode.c')
