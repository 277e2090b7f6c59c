/* Python's arrays as the library's views of samples. */
#include "binding.h"

#include <math.h>

typedef struct {
    call *call;
    PyObject *reader;
    size_t sample_size; /* bytes in one sample of all channels */
} stream;

static cubica_status read_stream(void *context, int64_t first, int64_t count, void *out,
                                 cubica_error *error) {
    /* In pieces, so that a long read neither doubles its memory nor keeps the GIL for long. */
    enum { PIECE_BYTES = 1 << 22 };
    const stream *stream = context;
    const int64_t piece = 1 + PIECE_BYTES / (int64_t)stream->sample_size;
    for (int64_t done = 0; done < count; done += piece) {
        const int64_t length = count - done < piece ? count - done : piece;
        const PyGILState_STATE state = PyGILState_Ensure();
        PyObject *block =
            PyObject_CallMethod(stream->reader, "read", "LL", (long long)first + done, (long long)length);
        if (block)
            cubica_py_copy_out(block, (char *)out + done * stream->sample_size, length * stream->sample_size);
        Py_XDECREF(block);
        if (cubica_py_end_callback(stream->call, state))
            return cubica_set_error(error, CUBICA_IO_FAILED, "the samples could not be read");
    }
    return CUBICA_OK;
}

static bool view_array(call *call, PyObject *array, cubica_signals *x) {
    const Py_buffer *view = cubica_py_view(call, array);
    cubica_type type = CUBICA_F64;
    if (!view || !cubica_py_sample_type(view, &type))
        return false;
    if (view->ndim != 2) {
        PyErr_Format(PyExc_ValueError, "expected samples x channels, but got %d dimensions", view->ndim);
        return false;
    }
    if (view->shape[1] < 1 || view->shape[1] > INT_MAX) {
        PyErr_Format(PyExc_ValueError, "cannot take %zd channels; arrays are samples x channels",
                     view->shape[1]);
        return false;
    }
    *x = cubica_interleaved(view->buf, type, view->shape[0], (int)view->shape[1]);
    x->sample_stride = view->strides[0];
    x->channel_stride = view->strides[1];
    return true;
}

/* An empty block tells the type and the number of channels. */
static bool view_reader(call *call, PyObject *reader, cubica_signals *x) {
    PyObject *empty = cubica_py_own(call, PyObject_CallMethod(reader, "read", "ii", 0, 0));
    if (!empty || !view_array(call, empty, x))
        return false;
    const Py_ssize_t samples = PyObject_Length(reader);
    stream *source = samples < 0 ? nullptr : cubica_py_allocate(call, 1, sizeof *source);
    if (!source)
        return false;
    *source = (stream){call, reader, cubica_type_size(x->type) * (size_t)x->channels};
    *x = cubica_streamed(read_stream, source, x->type, samples, x->channels);
    return !PyObject_HasAttrString(reader, "edges") || cubica_py_attach_cluster(call, reader, x);
}

bool cubica_py_signals(call *call, PyObject *samples, cubica_signals *x) {
    return PyObject_CheckBuffer(samples) ? view_array(call, samples, x) : view_reader(call, samples, x);
}

bool cubica_py_describe(call *call, PyObject *sample_rate, PyObject *names, cubica_signals *x) {
    if (sample_rate != Py_None) {
        x->sample_rate = PyFloat_AsDouble(sample_rate);
        if (!(x->sample_rate > 0 && isfinite(x->sample_rate))) {
            PyErr_Clear();
            PyErr_Format(PyExc_ValueError, "sample_rate must be a positive number, not %R", sample_rate);
            return false;
        }
    }
    if (names == Py_None)
        return true;
    x->names = cubica_py_strings(call, names, x->channels);
    return x->names != nullptr;
}

PyObject *cubica_py_new_samples(call *call, const cubica_signals *x, int channels, cubica_buffer *buffer) {
    const bool single = x->type == CUBICA_F32;
    void *values = nullptr;
    PyObject *array =
        cubica_py_new_array(single ? "float32" : "float64", 2, (int64_t[]){x->samples, channels}, &values);
    *buffer = cubica_interleaved_buffer(values, single ? CUBICA_F32 : CUBICA_F64, channels);
    return cubica_py_own(call, array);
}
