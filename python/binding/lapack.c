/* The LAPACK routines that the library calls, forwarded to SciPy's so that pip needs only a C compiler. */
#include "binding.h"

#include "../../src/linalg/lapack.h"

#include <dlfcn.h>

#define EACH_ROUTINE(action) action(dsyevd) action(dgesdd) action(dgetrf) action(dgetri) action(dposv)

#define DECLARE(name) typeof(name##_) *(name);
static struct {
    EACH_ROUTINE(DECLARE)
} scipy;

void dsyevd_(const char *vectors, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *work_size, int *indices, const int *index_size,
             int *info) {
    scipy.dsyevd(vectors, triangle, n, a, lda, values, work, work_size, indices, index_size, info);
}

void dgesdd_(const char *vectors, const int *m, const int *n, double *a, const int *lda, double *values,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *work_size,
             int *indices, int *info) {
    scipy.dgesdd(vectors, m, n, a, lda, values, u, ldu, vt, ldvt, work, work_size, indices, info);
}

void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info) {
    scipy.dgetrf(m, n, a, lda, pivots, info);
}

void dgetri_(const int *n, double *a, const int *lda, const int *pivots, double *work, const int *work_size,
             int *info) {
    scipy.dgetri(n, a, lda, pivots, work, work_size, info);
}

void dposv_(const char *triangle, const int *n, const int *columns, double *a, const int *lda, double *b,
            const int *ldb, int *info) {
    scipy.dposv(triangle, n, columns, a, lda, b, ldb, info);
}

/* OpenBLAS's threads spin against ours, and its results depend on how many it has. The count is one for the
 * whole process, so overlapping calls share one hold. */
static struct {
    int (*get_threads)(void); /* both null if SciPy uses another BLAS */
    void (*set_threads)(int);
    int holders, threads_before;
} openblas;

void cubica_py_hold_blas(void) {
    if (!openblas.set_threads || openblas.holders++ > 0)
        return;
    openblas.threads_before = openblas.get_threads();
    if (openblas.threads_before > 1)
        openblas.set_threads(1);
}

void cubica_py_release_blas(void) {
    if (openblas.set_threads && --openblas.holders == 0 && openblas.threads_before > 1)
        openblas.set_threads(openblas.threads_before);
}

/* A search from SciPy's module covers the libraries that it links. Its wheels rename OpenBLAS's symbols. */
static bool find_openblas(PyObject *module) {
    static const char *const names[][2] = {
        {"scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"},
        {"openblas_get_num_threads", "openblas_set_num_threads"}};
    PyObject *file = PyModule_GetFilenameObject(module);
    PyObject *path = file ? PyUnicode_EncodeFSDefault(file) : nullptr;
    Py_XDECREF(file);
    if (!path)
        return false;
    void *library = dlopen(PyBytes_AsString(path), RTLD_LAZY | RTLD_NOLOAD);
    Py_DECREF(path);
    for (size_t i = 0; library && !openblas.set_threads && i < sizeof names / sizeof names[0]; i++) {
        openblas.get_threads = dlsym(library, names[i][0]);
        openblas.set_threads = openblas.get_threads ? dlsym(library, names[i][1]) : nullptr;
    }
    return true;
}

/* Cython exports its C functions as a dictionary of capsules. */
static void *find_routine(PyObject *capsules, const char *name) {
    PyObject *capsule = PyMapping_GetItemString(capsules, name);
    void *routine = capsule ? PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)) : nullptr;
    Py_XDECREF(capsule);
    return routine;
}

static bool find_routines(PyObject *capsules) {
#define FIND(name)                                                                                           \
    scipy.name = find_routine(capsules, #name);                                                              \
    if (!scipy.name)                                                                                         \
        return false;
    EACH_ROUTINE(FIND)
    return true;
}

bool cubica_py_import_lapack(void) {
    PyObject *module = PyImport_ImportModule("scipy.linalg.cython_lapack");
    PyObject *capsules = module ? PyObject_GetAttrString(module, "__pyx_capi__") : nullptr;
    const bool found = capsules && find_routines(capsules) && find_openblas(module);
    Py_XDECREF(capsules);
    Py_XDECREF(module);
    return found;
}
