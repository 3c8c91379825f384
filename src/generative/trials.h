/* Settling a generative model's rows, each under some label. */
#ifndef PLA_GENERATIVE_TRIALS_H
#define PLA_GENERATIVE_TRIALS_H

#include "generative/settler.h"

typedef struct {
    size_t example;
    int32_t label;
} pla_trial;

typedef struct {
    pla_settler *settler;
    const pla_examples *examples; /* read with `keeps_gaps` */
    const bool *hidden;           /* [units]: those that count as missing, or NULL */
    size_t classes, units, room;

    pla_trial *list;             /* [room]: for the caller to fill */
    float *labels, *rows;        /* [room, classes] and [room, units] */
    pla_equilibrium *equilibria; /* [room] */
    pla_layer_values *layers;
    pla_arena memory;
} pla_trials;

/* For `most` trials in all; they take `room` at a time. Free `memory`, also after a failure. */
pla_status pla_trials_start(pla_trials *trials, pla_settler *settler, const pla_examples *examples,
                            size_t most, pla_error *error);

/* Settles the first `count` of the list, into `equilibria`; and with `fills`, into `rows`. */
pla_status pla_trials_run(pla_trials *trials, size_t count, bool fills, pla_error *error);

/* Gets an example's energy under each class, which it may overwrite. */
typedef void pla_energy_taker(void *context, size_t example, double *energies);

/* Tries each example under every class. `chosen` [count] lists them, or is NULL for the first. */
pla_status pla_try_classes(pla_trials *trials, const uint32_t *chosen, size_t count,
                           pla_energy_taker *take, void *context, pla_error *error);

/* The first of the lowest. */
size_t pla_lowest(const double *energies, size_t count);

/* Negative if the example has none, or one that the model does not know. */
static inline int32_t pla_example_label(const pla_examples *examples, size_t example) {
    const int32_t *labels = examples->targets.values;
    return labels ? labels[examples->rows[example]] : -1;
}

#endif
