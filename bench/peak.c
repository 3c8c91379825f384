/* Prints the most float32 multiply-adds a second that two threads do, from registers alone. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

/* The widest vector, and enough independent sums to fill the pipelines without spilling. */
#if defined(__AVX512F__)
enum { LANES = 16, SUMS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, SUMS = 12 };
#elif defined(__aarch64__)
enum { LANES = 4, SUMS = 24 };
#else
enum { LANES = 4, SUMS = 12 };
#endif
enum { THREADS = 2, ROUNDS = 4000000, TRIES = 5 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* Reads and writes the float at `cell`, so that the compiler can neither fold nor drop the loop. */
static void *multiply_add(void *cell) {
    volatile float *value = cell;
    const vector factor = (vector){0} + *value;
    vector sums[SUMS];
    for (int i = 0; i < SUMS; i++)
        sums[i] = factor + (float)i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + factor;
    }
    vector total = {0};
    for (int i = 0; i < SUMS; i++)
        total += sums[i];
    for (int lane = 0; lane < LANES; lane++)
        *value = total[lane];
    return NULL;
}

/* Zero if the second thread cannot start. */
static double measure_rate(void) {
    float cells[THREADS] = {0.5F, 0.5F};
    pthread_t other;
    const double start = seconds_now();
    if (pthread_create(&other, NULL, multiply_add, &cells[1]) != 0)
        return 0;
    multiply_add(&cells[0]);
    pthread_join(other, NULL);
    return (double)THREADS * ROUNDS * SUMS * LANES / (seconds_now() - start);
}

int main(void) {
    double best = 0;
    for (int i = 0; i < TRIES; i++) {
        const double rate = measure_rate();
        best = rate > best ? rate : best;
    }
    printf("%.6g\n", best);
    return best > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
