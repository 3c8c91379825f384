/* The second pass of denoising, which takes the first one's rows as they come. */
#ifndef PLA_SIGNALS_REFINE_H
#define PLA_SIGNALS_REFINE_H

#include "base/arena.h"
#include "plastica.h"

typedef struct pla_refiner pla_refiner;

/* It will write to `clean`. NULL if memory ran out. */
pla_refiner *pla_refiner_create(pla_arena *arena, const pla_dimensions *shape, double sigma,
                                float *clean);

/* Takes the next row of the noisy picture and of the first estimate. It writes no later row. */
void pla_refiner_add_row(pla_refiner *refiner, const float *noisy, const float *estimate);

#endif
