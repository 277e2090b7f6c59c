/* Orthogonal joint diagonalisation: the rotation that maximises the summed squares of the diagonals of a set
 * of symmetric matrices. Each pair's angle is Cardoso and Souloumiac's (1996). */
#ifndef CUBICA_SOLVERS_JOINT_H
#define CUBICA_SOLVERS_JOINT_H

#include "solvers/descent.h"

/* Stored in slices of JOINT_SLICE matrices, whose like entries lie together and go through one vector loop.
 */
enum { JOINT_SLICE = 32 };

typedef struct {
    double *values;
    int size, count;
} matrix_set;

double cubica_matrix_set_bytes(int size, int64_t count);
matrix_set cubica_new_matrix_set(job *job, int size, int count);

static inline double *set_entry(matrix_set set, int index, int i, int j) {
    size_t slice = (size_t)(index / JOINT_SLICE) * set.size * set.size;
    return set.values + (slice + (size_t)i * set.size + j) * JOINT_SLICE + index % JOINT_SLICE;
}

/* Improves the orthogonal `rotation` in place, until no pair's angle exceeds the tolerance. */
outcome cubica_diagonalise(job *job, matrix_set set, double tolerance, int max_iterations, matrix rotation);

#endif
