# The stream parser. parser.h has the map.
