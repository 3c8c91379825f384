/* `pc`, as it trains a generative net. */
#ifndef PLA_GENERATIVE_RULE_H
#define PLA_GENERATIVE_RULE_H

#include "plastica.h"

extern const pla_rule pla_rule_generative_pc;

#endif
