/* The assignment problem, by shortest augmenting paths (Kuhn 1955; Jonker and Volgenant 1987). */
#include "linalg/matrix.h"

#include <math.h>

typedef struct {
    matrix merit;
    double *row_price, *column_price; /* row_price + column_price >= merit, with equality where matched */
    int *column_of, *row_of;          /* the matching so far; -1 where there is none */
    double *distance;
    int *reached_from;
    bool *settled;
} assignment;

/* Dijkstra's search from an unmatched row to the nearest unmatched column. */
static int nearest_free_column(const assignment *a, int row) {
    for (int j = 0; j < a->merit.columns; j++) {
        a->distance[j] = INFINITY;
        a->settled[j] = false;
    }
    for (double so_far = 0;;) {
        int nearest = -1;
        for (int j = 0; j < a->merit.columns; j++) {
            if (a->settled[j])
                continue;
            double distance = so_far + a->row_price[row] + a->column_price[j] - AT(a->merit, row, j);
            if (distance < a->distance[j]) {
                a->distance[j] = distance;
                a->reached_from[j] = row;
            }
            if (nearest < 0 || a->distance[j] < a->distance[nearest])
                nearest = j;
        }
        if (a->row_of[nearest] < 0)
            return nearest;
        a->settled[nearest] = true;
        so_far = a->distance[nearest];
        row = a->row_of[nearest];
    }
}

static void add_row(const assignment *a, int row) {
    int column = nearest_free_column(a, row);
    double length = a->distance[column];
    a->row_price[row] -= length;
    for (int j = 0; j < a->merit.columns; j++)
        if (a->settled[j]) {
            a->column_price[j] += length - a->distance[j];
            a->row_price[a->row_of[j]] -= length - a->distance[j];
        }
    while (column >= 0) {
        int taker = a->reached_from[column], given_up = a->column_of[taker];
        a->row_of[column] = taker;
        a->column_of[taker] = column;
        column = given_up;
    }
}

static int *unmatched(job *job, int count) {
    int *partners = NEW(job, int, count);
    for (int i = 0; i < count; i++)
        partners[i] = -1;
    return partners;
}

int *cubica_best_matching(job *job, matrix merit) {
    int rows = merit.rows, columns = merit.columns;
    assignment a = {merit,
                    NEW(job, double, rows),
                    NEW(job, double, columns),
                    unmatched(job, rows),
                    unmatched(job, columns),
                    NEW(job, double, columns),
                    NEW(job, int, columns),
                    NEW(job, bool, columns)};
    for (int row = 0; row < rows; row++)
        add_row(&a, row);
    return a.column_of;
}
