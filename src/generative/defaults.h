/* The net and the training that a generative model gets where the user chooses none. */
#ifndef PLA_GENERATIVE_DEFAULTS_H
#define PLA_GENERATIVE_DEFAULTS_H

#include "plastica.h"

#define PLA_GENERATIVE_NET "dense 256, relu"

/* Of the first layer: each class then starts with its own units at work, far from the others'. */
#define PLA_GENERATIVE_INIT "normal:2"

/* Chooses the rule. Refuses a built-in one that does not settle. */
pla_status pla_suit_to_generating(pla_train_options *options, pla_error *error);

#endif
