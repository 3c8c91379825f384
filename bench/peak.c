/* Prints the most float32 multiply-adds a second that two threads do, from registers alone,
 * and the share of the time that they had their processors. The rate is by processor time, so that
 * other programs cannot lower it. */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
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

/* False if the second thread cannot start. */
static bool run_two_threads(void) {
    float cells[THREADS] = {0.5F, 0.5F};
    pthread_t other;
    if (pthread_create(&other, NULL, multiply_add, &cells[1]) != 0)
        return false;
    multiply_add(&cells[0]);
    return pthread_join(other, NULL) == 0;
}

int main(void) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    double least = HUGE_VAL, total = 0; /* the seconds that a thread spent on its processor */
    for (int i = 0; i < TRIES; i++) {
        const double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        if (!run_two_threads())
            return EXIT_FAILURE;
        const double spent = (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before) / THREADS;
        least = spent < least ? spent : least;
        total += spent;
    }
    const double multiply_adds = (double)THREADS * ROUNDS * SUMS * LANES;
    printf("%.6g %.3f\n", multiply_adds / least, total / (seconds_on(CLOCK_MONOTONIC) - start));
    return EXIT_SUCCESS;
}
