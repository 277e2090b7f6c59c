/* Multiply-adds that never leave the registers, and never wait for each other. */
#ifndef BENCH_PEAK_H
#define BENCH_PEAK_H

/* Returns how many single-precision multiply-adds it made. */
double multiply_add(const char *instruction_set, int rounds);

#endif
