/* Choosing a rule, and checking that it can do the job. */
#ifndef PLA_RULES_TABLE_H
#define PLA_RULES_TABLE_H

#include "graph/graph.h"

enum { PLA_MOST_OPTIONS = 16 };

/* The values of a rule's options. */
typedef struct {
    double values[PLA_MOST_OPTIONS];
    bool given[PLA_MOST_OPTIONS]; /* the rule may suit the others to the net */
} pla_settings;

/* Finds the rule that `options` ask for, and reads its settings. */
pla_status pla_choose_rule(const pla_train_options *options, const pla_rule **rule,
                           pla_settings *settings, pla_error *error);

/* Refuses, with the reason, a graph that lacks something the rule needs. */
pla_status pla_check_needs(const pla_rule *rule, const pla_graph *graph, pla_error *error);

#endif
