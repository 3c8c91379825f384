/* One run of a comparison: a model is trained, scored and probed. */
#ifndef PLA_COMPARE_RUN_H
#define PLA_COMPARE_RUN_H

#include <pthread.h>
#include <stdatomic.h>

#include "compare/comparison.h"

enum { PLA_PARTS_OF_A_RUN = 1000 };

/* What all the runs share. */
typedef struct {
    const pla_compare_options *options;
    const pla_data *training, *validation, *scored; /* the second may be NULL */
    int threads;                                    /* of each run */
    pthread_mutex_t users_code;                     /* held by the run that may be in it */
    atomic_size_t parts_done;
    atomic_bool stop;
} pla_contest;

/* Whatever happens, it is noted in `run`. */
void pla_make_run(pla_contest *contest, const pla_entry *entry, const pla_candidate *candidate,
                  pla_run *run);

#endif
