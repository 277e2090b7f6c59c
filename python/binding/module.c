/* The extension module cubica._core. It uses Python's limited API, so one wheel serves 3.11 and later. */
#include "binding.h"

static const binding *const TABLES[] = {cubica_py_option_bindings,    cubica_py_fit_bindings,
                                        cubica_py_transform_bindings, cubica_py_metric_bindings,
                                        cubica_py_report_bindings,    cubica_py_cluster_bindings};

/* Every function of the module is this one, bound to a capsule of its row. */
static PyObject *run_binding(PyObject *row, PyObject *arguments) {
    return cubica_py_dispatch(PyCapsule_GetPointer(row, nullptr), arguments);
}

static bool add_binding(PyObject *module, const binding *row) {
    static PyMethodDef method = {"binding", run_binding, METH_VARARGS, nullptr};
    PyObject *capsule = PyCapsule_New((void *)row, nullptr, nullptr);
    PyObject *function = capsule ? PyCFunction_NewEx(&method, capsule, nullptr) : nullptr;
    const bool added = PyModule_AddObjectRef(module, row->name, function) == 0;
    Py_XDECREF(function);
    Py_XDECREF(capsule);
    return added;
}

static bool fill_module(PyObject *module) {
    for (size_t i = 0; i < sizeof TABLES / sizeof TABLES[0]; i++)
        for (const binding *row = TABLES[i]; row->name; row++)
            if (!add_binding(module, row))
                return false;
    return PyModule_AddStringConstant(module, "VERSION", cubica_version()) == 0 &&
           PyModule_AddStringConstant(module, "INSTRUCTION_SET", cubica_instruction_set()) == 0 &&
           PyModule_AddIntConstant(module, "MODEL_FORMAT", CUBICA_MODEL_FORMAT) == 0 &&
           PyModule_AddIntConstant(module, "MAX_CHANNELS", CUBICA_MAX_CHANNELS) == 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cubica._core", .m_size = -1};
    if (!cubica_py_import_numpy() || !cubica_py_import_lapack())
        return nullptr;
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
