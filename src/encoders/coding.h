/* An encoder in the place of a coder's solver. */
#ifndef PLA_ENCODERS_CODING_H
#define PLA_ENCODERS_CODING_H

#include "encoders/encoder.h"
#include "program/runner.h"
#include "sparse/coder.h"

/* One thread's runner, which takes a chunk of signals at a time. */
typedef struct {
    pla_runner *runner;
    float *prepared;   /* [chunk, length] */
    size_t failed_row; /* SIZE_MAX if none has */
    pla_error failure;
} pla_lane;

typedef struct {
    pla_stand_in base;
    const pla_encoder *encoder;
    pla_coder *coder; /* whose own solver is the exact one */
    pla_coder *judge; /* the same at its default tolerance; the first audit makes it */
    bool finishes;
    pla_lane *lanes;
    int lane_count;
    size_t chunk;
    uint32_t *order; /* [chunk]: 0, 1, 2 and so on */
    size_t slab;     /* the rows of `spare`, which stands in for outputs that were not asked for */
    pla_codes spare;
    pla_codes exact; /* [slab], if it finishes */
} pla_learned;

/* NULL if the coder runs no encoder. */
pla_learned *pla_learned_of(const pla_coder *coder);

/* The net's codes for `count` signals from `first` on. `out` starts at that one; its `means` and
 * `scales` may be NULL. */
pla_status pla_run_net(pla_learned *learned, const pla_array *signals, size_t first, size_t count,
                       const pla_codes *out, pla_error *error);

#endif
