/* Causal windows that see back into the last run's steps, as recurrent layers carry their state. */
#ifndef PLA_MODEL_REMEMBER_H
#define PLA_MODEL_REMEMBER_H

#include "graph/graph.h"

/* Gives the graph such nodes, in `memory`; it then serves for predicting alone. They forget where
 * PLA_FED_CARRY is 0. False if memory ran out. */
bool pla_remember_windows(pla_graph *graph, pla_arena *memory);

#endif
