/* The trainer's side of plastica/probes.h: when to probe and to check, and what to warn of. */
#ifndef PLA_TRAIN_OBSERVER_H
#define PLA_TRAIN_OBSERVER_H

#include "probes/energy.h"
#include "probes/prober.h"
#include "probes/signal.h"

typedef struct {
    pla_prober *prober; /* NULL until it is needed */
    pla_readings readings;

    bool has_begun;
    size_t last_check, next_check; /* in steps done */
    pla_signal_watch signal;
    pla_energy_watch energy;
    const char *signal_warning, *settling_warning; /* NULL until there is cause */
    bool signal_told, settling_told;
} pla_observer;

/* Before a trainer's first step; later calls do nothing. */
pla_status pla_observe_beginning(pla_trainer *trainer, pla_error *error);

/* The most steps that may be taken before the next call of pla_observe. */
size_t pla_steps_to_next_probe(const pla_trainer *trainer);

/* After some steps. */
pla_status pla_observe(pla_trainer *trainer, pla_error *error);
void pla_observer_free(pla_observer *observer);

#endif
