/* Choosing a rule, and checking that it can do the job. */
#ifndef PLA_RULES_TABLE_H
#define PLA_RULES_TABLE_H

#include "graph/graph.h"

enum { PLA_MOST_OPTIONS = 16 };

/* Finds the rule that `options` ask for, and reads its settings into `values`. */
pla_status pla_choose_rule(const pla_train_options *options, const pla_rule **rule,
                           double values[PLA_MOST_OPTIONS], pla_error *error);

/* Refuses, with the reason, a graph that lacks something the rule needs. */
pla_status pla_check_needs(const pla_rule *rule, const pla_graph *graph, pla_error *error);

#endif
