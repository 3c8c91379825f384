/* A coder's options: their checks, their defaults, and their record in a dictionary. */
#ifndef PLA_SPARSE_OPTIONS_H
#define PLA_SPARSE_OPTIONS_H

#include "sparse/solver.h"

/* `options`, which may be NULL, with what they leave to the dictionary filled in. */
pla_coder_options pla_with_defaults_of(const pla_dictionary_facts *facts,
                                       const pla_coder_options *options);

/* Sets all of `problem` but its kernels and its basis. */
pla_status pla_read_coder_options(size_t atoms, const pla_coder_options *options,
                                  pla_problem *problem, pla_error *error);

pla_status pla_record_coding(pla_dictionary_facts *facts, const pla_coder_options *options,
                             pla_error *error);

static inline bool pla_is_proximal(pla_method method) {
    return method == PLA_ISTA || method == PLA_FISTA;
}

#endif
