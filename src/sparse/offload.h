/* A coder's iterations on another device. Signals go there a batch at a time. Their codes come back
 * to be judged in float64, and to go the way of all others. */
#ifndef PLA_SPARSE_OFFLOAD_H
#define PLA_SPARSE_OFFLOAD_H

#include "sparse/solver.h"

typedef struct pla_offload pla_offload;

/* `*offload` is NULL if `device` names the processor. The problem, with its basis made, must
 * outlive it. Call `pla_offload_free` on failure, too. */
pla_status pla_offload_create(const pla_problem *problem, const char *device, pla_offload **offload,
                              pla_error *error);
void pla_offload_free(pla_offload *offload);

/* The most signals in a batch: a whole number of blocks. */
size_t pla_offload_batch(const pla_offload *offload);

/* Puts prepared signals in the batch. `first` is the row of the block's first in the whole call. */
void pla_offload_put(pla_offload *offload, const pla_block *block, size_t first);
pla_status pla_offload_run(pla_offload *offload, size_t count, pla_error *error);

/* Gives the block its codes and reports, as a solver does. False if one stopped short of the
 * tolerance, as float32 could see no further: the processor's solver must then take the block. */
bool pla_offload_take(const pla_offload *offload, const pla_routines *routines, pla_block *block,
                      size_t first);

#endif
