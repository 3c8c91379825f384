/* The training that a generative model gets where the user chooses none. */
#ifndef PLA_GENERATIVE_DEFAULTS_H
#define PLA_GENERATIVE_DEFAULTS_H

#include "rules/settings.h"

/* On many rows. With more, the weights grow until every class explains every row. */
enum { PLA_GENERATIVE_EPOCHS = 3 };

/* Chooses the rule. Refuses a built-in one that does not settle. */
pla_status pla_suit_to_generating(pla_train_options *options, pla_error *error);

/* Sets those of the rule's options that were not given. */
void pla_suit_settings_to_generating(const pla_rule_info *rule, pla_settings *settings);

#endif
