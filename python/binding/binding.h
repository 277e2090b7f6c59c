/* What the files of the extension module cubica._core share.
 *
 * To add functions, write one file that ends in a table of them, and list the table in module.c, the file in
 * meson.build and the signatures in _core.pyi. Whatever returns false or null has set a Python exception. */
#ifndef CUBICA_PYTHON_BINDING_H
#define CUBICA_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "cubica.h"

/* One call from Python. It owns all that the helpers below return, so a function has nothing to clean up. */
typedef struct {
    cubica_options options; /* to pass to the library: their progress callback watches for Ctrl-C */
    cubica_error error;
    PyObject *owned;       /* a list, dropped when the call ends */
    PyObject *on_progress; /* the caller's callbacks, or null */
    PyObject *score;
    PyObject *raised[3];   /* a callback's exception, kept until the library has returned */
    PyThreadState *thread; /* while the GIL is released */
    double next_signal_check;
} call;

typedef struct {
    const char *name; /* null ends a table */
    PyObject *(*run)(call *call, PyObject *arguments);
} binding;

extern const binding cubica_py_option_bindings[];
extern const binding cubica_py_fit_bindings[];
extern const binding cubica_py_transform_bindings[];
extern const binding cubica_py_metric_bindings[];
extern const binding cubica_py_report_bindings[];
extern const binding cubica_py_cluster_bindings[];

/* call.c */

/* Evaluates a call into the library without the GIL. Returns whether it succeeded. */
#define RUN(call, library_call) (cubica_py_leave_python(call), cubica_py_return_to_python(call, library_call))
void cubica_py_leave_python(call *call);
bool cubica_py_return_to_python(call *call, cubica_status status);

PyObject *cubica_py_dispatch(const binding *function, PyObject *arguments);

/* Takes over a new reference, or passes null through. */
PyObject *cubica_py_own(call *call, PyObject *object);
/* Has `release` called on a capsule of `pointer` when the call ends. On failure `pointer` is left alone. */
bool cubica_py_defer(call *call, void *pointer, PyCapsule_Destructor release);
void *cubica_py_allocate(call *call, size_t count, size_t size);

/* Closes a callback's PyGILState_Ensure, on any thread. Returns whether the callback raised. */
bool cubica_py_end_callback(call *call, PyGILState_STATE state);

/* arrays.c */

bool cubica_py_import_numpy(void);

/* Anything that NumPy can convert, as a C-ordered array of `dtype`; null keeps the value's own. */
const Py_buffer *cubica_py_numbers(call *call, PyObject *value, const char *dtype);
/* A sequence of `count` strings, in UTF-8. */
const char *const *cubica_py_strings(call *call, PyObject *sequence, Py_ssize_t count);
const Py_buffer *cubica_py_view(call *call, PyObject *array);
bool cubica_py_sample_type(const Py_buffer *view, cubica_type *type);

/* A new reference to a new C-ordered array, and where its values go. */
PyObject *cubica_py_new_array(const char *dtype, int rank, const int64_t *shape, void **values);
/* The same for doubles, owned by the call. `columns` is 0 for a vector. */
PyObject *cubica_py_new_reals(call *call, int64_t rows, int64_t columns, double **values);
/* Copies out of a C-ordered array that must hold exactly `size` bytes. */
bool cubica_py_copy_out(PyObject *array, void *out, size_t size);

/* signals.c */

/* Views a samples x channels array of any strides, or a cubica._signals.Stream. */
bool cubica_py_signals(call *call, PyObject *samples, cubica_signals *x);
/* Adds a sample rate and channel names; either may be None. */
bool cubica_py_describe(call *call, PyObject *sample_rate, PyObject *names, cubica_signals *x);
/* A new array, owned by the call, with a row for each sample of `x`: float32 if `x` is, else float64. */
PyObject *cubica_py_new_samples(call *call, const cubica_signals *x, int channels, cubica_buffer *buffer);

/* cluster.c */

/* Lets a cubica._dask.Blocks run the passes over `x`, its streamed view. */
bool cubica_py_attach_cluster(call *call, PyObject *blocks, cubica_signals *x);

/* options.c */

/* Sets the call's options from a dictionary keyed by their C names. None leaves the default. */
bool cubica_py_options(call *call, PyObject *options);
bool cubica_py_flag(const char *name, PyObject *value, cubica_flag *out);

/* fields.c: in Python a model is a dictionary of its fields. */

/* Returns a new reference. */
PyObject *cubica_py_model_to_dict(const cubica_model *model);
const cubica_model *cubica_py_model_from_dict(call *call, PyObject *fields);

/* lapack.c */

bool cubica_py_import_lapack(void);
/* Keeps SciPy's BLAS on one thread from the first hold to the last release. Both need the GIL. */
void cubica_py_hold_blas(void);
void cubica_py_release_blas(void);

#endif
