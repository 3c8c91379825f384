/* Choosing a rule, and checking that it can do the job. */
#ifndef PLA_RULES_TABLE_H
#define PLA_RULES_TABLE_H

#include "graph/graph.h"
#include "rules/settings.h"

/* Finds the rule that `options` ask for, and reads its settings. */
pla_status pla_choose_rule(const pla_train_options *options, const pla_rule **rule,
                           pla_settings *settings, pla_error *error);

/* Refuses, with the reason, a graph that lacks something the rule needs. */
pla_status pla_check_needs(const pla_rule *rule, const pla_graph *graph, pla_error *error);

#endif
