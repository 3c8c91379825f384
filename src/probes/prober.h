/* Measures a rule's step against backpropagation's, on the same weights and rows. */
#ifndef PLA_PROBES_PROBER_H
#define PLA_PROBES_PROBER_H

#include "probes/readings.h"
#include "probes/rehearsal.h"

typedef struct pla_prober pla_prober;

/* `step` must outlive it. It is to be freed also after a failure. */
pla_status pla_prober_create(const pla_step *step, pla_prober **made, pla_error *error);

/* Adds the readings of plastica/probes.h to `readings`, as those after `steps_done`. */
pla_status pla_probe(pla_prober *prober, const pla_sample *sample, size_t steps_done,
                     pla_readings *readings, pla_error *error);
void pla_prober_free(pla_prober *prober);

#endif
