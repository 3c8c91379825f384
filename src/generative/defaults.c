#include "generative/defaults.h"

#include <string.h>

#include "base/status.h"
#include "generative/rule.h"

pla_status pla_suit_to_generating(pla_train_options *options, pla_error *error) {
    if (options->own_rule)
        return PLA_OK;
    if (!options->rule || strcmp(options->rule, pla_rule_generative_pc.info.name) == 0) {
        options->own_rule = &pla_rule_generative_pc;
        return PLA_OK;
    }
    const pla_rule_info *rule = pla_rule_named(options->rule);
    if (rule && !rule->lower_to_settle)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "a generative net finds its causes by settling to an equilibrium, which %s "
                        "does not do: choose pc, ipc or epc",
                        rule->name);
    return PLA_OK;
}
