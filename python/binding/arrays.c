/* Arrays and strings in and out. NumPy is reached through Python and the buffer protocol, never its C API,
 * so that one wheel serves every version of it. */
#include "binding.h"

#include <string.h>

static PyObject *numpy_asarray, *numpy_empty;

bool cubica_py_import_numpy(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    if (!numpy)
        return false;
    numpy_asarray = PyObject_GetAttrString(numpy, "asarray");
    numpy_empty = numpy_asarray ? PyObject_GetAttrString(numpy, "empty") : nullptr;
    Py_DECREF(numpy);
    return numpy_empty != nullptr;
}

static void release_view(PyObject *capsule) {
    Py_buffer *view = PyCapsule_GetPointer(capsule, nullptr);
    PyBuffer_Release(view);
    PyMem_Free(view);
}

const Py_buffer *cubica_py_view(call *call, PyObject *array) {
    Py_buffer *view = PyMem_Calloc(1, sizeof *view);
    if (!view || !cubica_py_defer(call, view, release_view)) {
        PyMem_Free(view);
        PyErr_NoMemory();
        return nullptr;
    }
    return PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0 ? view : nullptr;
}

const Py_buffer *cubica_py_numbers(call *call, PyObject *value, const char *dtype) {
    PyObject *array = cubica_py_own(call, PyObject_CallFunction(numpy_asarray, "Ozs", value, dtype, "C"));
    return array ? cubica_py_view(call, array) : nullptr;
}

const char *const *cubica_py_strings(call *call, PyObject *sequence, Py_ssize_t count) {
    PyObject *items = cubica_py_own(call, PySequence_Tuple(sequence));
    if (!items)
        return nullptr;
    if (PyTuple_Size(items) != count) {
        PyErr_Format(PyExc_ValueError, "expected %zd names, but got %zd", count, PyTuple_Size(items));
        return nullptr;
    }
    const char **strings = cubica_py_allocate(call, (size_t)count, sizeof *strings);
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        strings[i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(items, i), nullptr);
        if (!strings[i])
            return nullptr;
    }
    return strings;
}

bool cubica_py_sample_type(const Py_buffer *view, cubica_type *type) {
    static const struct {
        const char *codes; /* of the struct module; their sizes depend on the platform */
        cubica_type first, last;
    } kinds[] = {
        {"df", CUBICA_F64, CUBICA_F32}, {"bhilq", CUBICA_I8, CUBICA_I64}, {"?BHILQ", CUBICA_U8, CUBICA_U64}};
    const char *code = view->format + strspn(view->format, PY_LITTLE_ENDIAN ? "@=^<" : "@=^>");
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        if (strlen(code) == 1 && strchr(kinds[i].codes, *code))
            for (*type = kinds[i].first; *type <= kinds[i].last; ++*type)
                if (cubica_type_size(*type) == (size_t)view->itemsize)
                    return true;
    PyErr_Format(PyExc_ValueError, "expected real numbers, but got an array of format '%s'", view->format);
    return false;
}

static PyObject *shape_tuple(int rank, const int64_t *shape) {
    PyObject *tuple = PyTuple_New(rank);
    for (int axis = 0; tuple && axis < rank; axis++) {
        PyObject *length = PyLong_FromLongLong(shape[axis]);
        if (!length || PyTuple_SetItem(tuple, axis, length) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *cubica_py_new_array(const char *dtype, int rank, const int64_t *shape, void **values) {
    PyObject *array = PyObject_CallFunction(numpy_empty, "Ns", shape_tuple(rank, shape), dtype);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return nullptr;
    }
    *values = view.buf;
    PyBuffer_Release(&view);
    return array;
}

PyObject *cubica_py_new_reals(call *call, int64_t rows, int64_t columns, double **values) {
    void *memory = nullptr;
    PyObject *array = cubica_py_new_array("float64", columns ? 2 : 1, (int64_t[]){rows, columns}, &memory);
    *values = memory;
    return cubica_py_own(call, array);
}

bool cubica_py_copy_out(PyObject *array, void *out, size_t size) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_SIMPLE) < 0)
        return false;
    const bool fits = (size_t)view.len == size;
    if (fits)
        memcpy(out, view.buf, size);
    else
        PyErr_Format(PyExc_ValueError, "a callback returned %zd bytes where %zu were due", view.len, size);
    PyBuffer_Release(&view);
    return fits;
}
