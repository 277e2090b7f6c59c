/* Every LAPACK routine that the library calls. Only lapack.c calls them, and never two at once.
 * The Python package defines these names itself, and forwards them to SciPy's. */
#ifndef CUBICA_LINALG_LAPACK_H
#define CUBICA_LINALG_LAPACK_H

void dsyevd_(const char *vectors, const char *triangle, const int *n, double *a, const int *lda,
             double *values, double *work, const int *work_size, int *indices, const int *index_size,
             int *info);
void dgesdd_(const char *vectors, const int *m, const int *n, double *a, const int *lda, double *values,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *work_size,
             int *indices, int *info);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dgetri_(const int *n, double *a, const int *lda, const int *pivots, double *work, const int *work_size,
             int *info);
void dposv_(const char *triangle, const int *n, const int *columns, double *a, const int *lda, double *b,
            const int *ldb, int *info);

#endif
