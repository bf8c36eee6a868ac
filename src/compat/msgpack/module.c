#include "compat/msgpack/module.h"

#include "engine/contracts/format.h"
#include "tercel_docstrings.h"

#define DECLARE_UNITS(isa, unused)              \
    extern const tc_walk tc_msgpack_walk_##isa; \
    tc_unpack_function tc_msgpack_unpack_##isa;
TC_EACH_ISA(DECLARE_UNITS, )

const tc_walk *tc_msgpack_chosen_walk;
tc_unpack_function *tc_msgpack_chosen_unpack;

static PyObject *fill(TC_UNUSED PyObject *self, PyObject *module) {
    static PyMethodDef functions[] = {
        {"packb", TC_METHOD(tc_packb), METH_FASTCALL | METH_KEYWORDS, TC_DOC_packb},
        {"unpackb", TC_METHOD(tc_unpackb), METH_FASTCALL | METH_KEYWORDS, TC_DOC_unpackb},
        {NULL, NULL, 0, NULL},
    };
    if (!PyModule_Check(module)) return PyErr_Format(PyExc_TypeError, "Expected a module");
    if (PyModule_AddFunctions(module, functions) < 0 ||
        PyModule_AddType(module, &tc_packer_type) < 0 ||
        PyModule_AddType(module, &tc_unpacker_type) < 0)
        return NULL;
    Py_RETURN_NONE;
}

int tc_msgpack_init(PyObject *core, tc_isa isa) {
    static const tc_walk *const walks[] = {TC_EACH_ISA(TC_UNIT, tc_msgpack_walk)};
    static tc_unpack_function *const unpackers[] = {TC_EACH_ISA(TC_UNIT, tc_msgpack_unpack)};
    static PyMethodDef functions[] = {{"fill_msgpack", fill, METH_O, NULL}, {NULL, NULL, 0, NULL}};
    tc_msgpack_chosen_walk = walks[isa];
    tc_msgpack_chosen_unpack = unpackers[isa];
    return PyModule_AddFunctions(core, functions);
}
