/* Plans a program, and runs its steps. */
#ifndef PLA_PROGRAM_RUNNER_H
#define PLA_PROGRAM_RUNNER_H

#include "program/program.h"

typedef struct pla_runner pla_runner;

/* Some steps in a row: each takes the next `batch` rows, and the last what is left. */
typedef struct {
    const uint32_t *rows; /* [count] */
    size_t count;
    const float *scalars; /* [steps, PLA_FED_SCALARS], or NULL if the program reads none */
    float *results;       /* [count, result_columns], if the program scatters */
    size_t result_columns;
} pla_feed;

/* Takes `program` over, also on failure. Uses at most `threads`, or with 0, what is available. */
pla_status pla_runner_create(pla_program *program, int threads, pla_runner **runner,
                             pla_error *error);

/* Names the data that the next runs gather from, and takes in the external tensors' values. */
pla_status pla_runner_load(pla_runner *runner, const pla_source sources[PLA_SOURCE_COUNT],
                           pla_error *error);

/* Allocates nothing. `*tally` is the sum of all that the steps tallied. */
pla_status pla_runner_run(pla_runner *runner, const pla_feed *feed, double *tally,
                          pla_error *error);

/* A runner may work on copies: this brings the external tensors up to date. */
pla_status pla_runner_store(pla_runner *runner, pla_error *error);

int pla_runner_threads(const pla_runner *runner);

/* About how many multiply-adds a step takes. */
double pla_runner_work(const pla_runner *runner);

void pla_runner_free(pla_runner *runner);

#endif
