/* The net that a model gets if none is asked for. */
#ifndef PLA_MODEL_USUAL_NET_H
#define PLA_MODEL_USUAL_NET_H

#include "data/data.h"
#include "graph/graph.h"

#define PLA_GENERATIVE_NET "dense 256, relu"

/* NULL if memory ran out. */
const char *pla_usual_net(const pla_data *data, pla_arena *memory);

/* Before a generative net's weights are drawn: sets how the first layer starts, unless its item
 * says. */
void pla_set_classes_apart(pla_graph *graph);

#endif
