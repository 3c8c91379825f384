/* What an encoder learns from: signals after centring and normalising, and their codes. */
#ifndef PLA_ENCODERS_EXAMPLES_H
#define PLA_ENCODERS_EXAMPLES_H

#include "encoders/encoder.h"

/* The rows to validate on come first, then the given ones to train on, then the mixtures. */
typedef struct {
    size_t held_out, given, mixed;
    float *signals, *codes; /* [all of those, length or atoms] */
    pla_arena memory;
} pla_pairs;

/* `options` has its defaults, but for `mixtures` and `held_out`. Free the memory in any case. */
pla_status pla_make_pairs(const pla_encoder *encoder, const pla_array *signals,
                          const pla_array *targets, const pla_encoder_training *options,
                          pla_pairs *pairs, pla_error *error);

#endif
