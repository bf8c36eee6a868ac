/* The private classes by which tercel._tables fills columns, and writes their rows. */
#ifndef TC_MODULE_TABLES_H
#define TC_MODULE_TABLES_H

#include "cpy/python.h"
#include "simd/isa.h"

int tc_bind_tables(PyObject *module, tc_isa isa);

#endif
