/* Centring and normalising signals apart from a coder. */
#ifndef PLA_SPARSE_PREPARATION_H
#define PLA_SPARSE_PREPARATION_H

#include "sparse/solver.h"

/* Gives each of a block's signals its rows. False if memory ran out. */
bool pla_lay_out_signals(pla_signal signals[PLA_BLOCK], int atoms, int length, pla_arena *memory);

/* Writes row `row` of `signals`, prepared, to `out` [length], by way of `scratch`. */
pla_status pla_prepare_row(const pla_routines *routines, const pla_preparation *how,
                           const pla_array *signals, size_t row, pla_signal *scratch, float *out,
                           pla_error *error);

#endif
