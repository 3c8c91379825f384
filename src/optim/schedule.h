/* How the learning rate moves over a run. */
#ifndef PLA_OPTIM_SCHEDULE_H
#define PLA_OPTIM_SCHEDULE_H

#include "plastica.h"

typedef struct {
    const char *name;
    double (*shape)(double progress); /* the share of the rate, for progress from 0 to 1 */
} pla_schedule;

/* NULL names the default. */
pla_status pla_find_schedule(const char *name, const pla_schedule **schedule, pla_error *error);

/* The share of the rate at `step` of `steps`, from 0. It rises over the share `warmup` of them. */
double pla_schedule_share(const pla_schedule *schedule, double warmup, size_t step, size_t steps);

#endif
