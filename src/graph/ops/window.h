/* What convolutions and pools share: the window's place on their input. */
#ifndef PLA_GRAPH_OPS_WINDOW_H
#define PLA_GRAPH_OPS_WINDOW_H

#include "graph/builder.h"

typedef struct {
    int height, width; /* in taps; a sequence has only the width */
    int stride, dilation;
    const char *pad; /* a number, "same" or "causal" */
} pla_window_options;

/* The node of `op` on the current one, with its window and its shape. */
pla_node pla_windowed_node(pla_graph_builder *builder, const pla_op *op,
                           pla_window_options options);

/* A window that is the whole of a picture or a sequence. */
pla_window pla_whole_window(pla_shape shape);

/* weigh.c: appends a node that weighs each step of the current sequence. */
typedef enum {
    PLA_REAL_STEPS,   /* by 1 if it is real, else by 0 */
    PLA_LAST_STEP,    /* by 1 if it is the last real one */
    PLA_MEAN_STEP,    /* by 1 / their number if it is real */
    PLA_SINK_PADDING, /* as the first, and the padding becomes lower than any value */
} pla_weighing_of_steps;

void pla_append_weighing(pla_graph_builder *builder, pla_weighing_of_steps how);

#endif
