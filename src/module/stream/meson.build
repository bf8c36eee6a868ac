# parser.h has the map.
shared_sources += files('errors.c', 'lines.c', 'path.c', 'records.c', 'window.c')
