/* The built-in rules, and what a rule says of itself. */
#ifndef PLASTICA_RULES_H
#define PLASTICA_RULES_H

#include "base.h"

typedef struct {
    const char *name, *summary;
    double initial, least, most;
    bool whole; /* takes whole numbers only */
} pla_rule_option;

typedef struct {
    const char *name, *summary;
    const pla_rule_option *options;
    size_t option_count;
} pla_rule_info;

/* The built-in rules; NULL past the last. */
PLA_API const pla_rule_info *pla_rule_at(size_t index);

typedef struct pla_step pla_step; /* see step.h */

/* What a rule needs of every op in a net. */
enum { PLA_NEEDS_SLOPES = 1 };

typedef struct {
    pla_rule_info info;
    void (*write)(pla_step *step, void *context);
    void *context;
    unsigned needs;
    double epsilon; /* the optimiser's: well below the rule's smallest changes; default 1e-8 */
} pla_rule;

#endif
