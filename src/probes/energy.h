/* Finds settling that diverges, from the energy that a rule reports. */
#ifndef PLA_PROBES_ENERGY_H
#define PLA_PROBES_ENERGY_H

#include "probes/rehearsal.h"

/* It must stay where it is. */
typedef struct {
    pla_rehearsal rehearsal;
    bool is_possible; /* the rule reports an energy, and none of its user's code would run */
    size_t samples, rounds;
    double first, last, highest_first; /* energies */
} pla_energy_watch;

void pla_energy_start(pla_energy_watch *watch, const pla_step *step);

/* Settles on the sample, if that is possible. */
pla_status pla_energy_look(pla_energy_watch *watch, const pla_sample *sample, pla_error *error);
bool pla_energy_diverged(const pla_energy_watch *watch);
void pla_energy_free(pla_energy_watch *watch);

#endif
