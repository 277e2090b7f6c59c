/* The life of one call: what it owns, the GIL, Ctrl-C, and how a failure becomes an exception. */
#include "binding.h"

#include <time.h>

/* Taking the GIL can wait 5 ms for a busy Python thread, so signals are not checked at every step. */
constexpr double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

PyObject *cubica_py_own(call *call, PyObject *object) {
    if (!object)
        return nullptr;
    const int failed = PyList_Append(call->owned, object);
    Py_DECREF(object);
    return failed ? nullptr : object;
}

bool cubica_py_defer(call *call, void *pointer, PyCapsule_Destructor release) {
    PyObject *capsule = cubica_py_own(call, PyCapsule_New(pointer, nullptr, nullptr));
    return capsule && PyCapsule_SetDestructor(capsule, release) == 0;
}

static void free_memory(PyObject *capsule) {
    PyMem_Free(PyCapsule_GetPointer(capsule, nullptr));
}

void *cubica_py_allocate(call *call, size_t count, size_t size) {
    void *memory = PyMem_Calloc(count, size);
    if (memory && cubica_py_defer(call, memory, free_memory))
        return memory;
    PyMem_Free(memory);
    PyErr_NoMemory();
    return nullptr;
}

bool cubica_py_end_callback(call *call, PyGILState_STATE state) {
    if (PyErr_Occurred() && !call->raised[0])
        PyErr_Fetch(&call->raised[0], &call->raised[1], &call->raised[2]);
    PyErr_Clear();
    const bool raised = call->raised[0] != nullptr;
    PyGILState_Release(state);
    return raised;
}

static int watch_progress(void *context, const cubica_progress *progress) {
    call *call = context;
    const double now = seconds_now();
    if (!call->on_progress && now < call->next_signal_check)
        return 0;
    call->next_signal_check = now + SECONDS_BETWEEN_SIGNAL_CHECKS;

    const PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0 && call->on_progress)
        Py_XDECREF(PyObject_CallFunction(call->on_progress, "sid", progress->stage, progress->iteration,
                                         progress->fraction));
    return cubica_py_end_callback(call, state);
}

void cubica_py_leave_python(call *call) {
    cubica_py_hold_blas();
    call->next_signal_check = seconds_now() + SECONDS_BETWEEN_SIGNAL_CHECKS;
    call->thread = PyEval_SaveThread();
}

static PyObject *exception_for(cubica_status status) {
    switch (status) {
    case CUBICA_NO_MEMORY:
        return PyExc_MemoryError;
    case CUBICA_IO_FAILED:
        return PyExc_OSError;
    default:
        return PyExc_ValueError;
    }
}

bool cubica_py_return_to_python(call *call, cubica_status status) {
    PyEval_RestoreThread(call->thread);
    cubica_py_release_blas();
    if (call->raised[0]) {
        PyErr_Restore(call->raised[0], call->raised[1], call->raised[2]);
        return false;
    }
    /* %s replaces a character that the message's length limit has cut in two. */
    if (status != CUBICA_OK)
        PyErr_Format(exception_for(status), "%s", call->error.message);
    return status == CUBICA_OK;
}

PyObject *cubica_py_dispatch(const binding *function, PyObject *arguments) {
    call call = {.options = cubica_default_options(), .owned = PyList_New(0)};
    if (!call.owned)
        return nullptr;
    call.options.progress = watch_progress;
    call.options.progress_context = &call;
    PyObject *result = function->run(&call, arguments);
    Py_DECREF(call.owned);
    return result;
}
