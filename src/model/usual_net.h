/* The net that a model gets if none is asked for. */
#ifndef PLA_MODEL_USUAL_NET_H
#define PLA_MODEL_USUAL_NET_H

#include "data/data.h"

/* NULL if memory ran out. */
const char *pla_usual_net(const pla_data *data, pla_arena *memory);

#endif
