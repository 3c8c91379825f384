/* Finds layers that get no signal, from how far their weights have moved. It reads a few weights of
 * each tensor and runs nothing, so it holds for any rule and costs next to nothing. */
#ifndef PLA_PROBES_SIGNAL_H
#define PLA_PROBES_SIGNAL_H

#include "rules/step.h"

typedef struct {
    const pla_step *step;
    float *marks;  /* some elements of each of the model's tensors, as they were */
    double *moves; /* by layer, from the last look: the largest of its tensors', or -1 for none */
    bool *is_written; /* by layer: the step has a call that changes it */
} pla_signal_watch;

/* False if memory ran out. */
bool pla_signal_start(pla_signal_watch *watch, const pla_step *step, pla_arena *memory);

/* Notes the weights as they are now. */
void pla_signal_mark(pla_signal_watch *watch);

/* Measures the moves since the mark, apart from what decay does, and marks again. */
void pla_signal_look(pla_signal_watch *watch);

/* Whether the layer has weights that are not frozen, but stood still while others moved. */
bool pla_signal_is_missing(const pla_signal_watch *watch, int layer);

#endif
