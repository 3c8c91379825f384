#include "probes/reference.h"

static void report_units(pla_step *step, const pla_pass *pass, int layer) {
    pla_tensor activity = pla_step_activity(step, pass, layer);
    if (activity == pla_step_value(step, pass, layer))
        return; /* it has no activation */
    pla_tensor ones = pla_step_compute(step, "1", activity, PLA_NONE, PLA_NONE);
    pla_step_probe(step, PLA_ACTIVITY_SERIES, layer, activity);
    pla_step_probe(step, PLA_SLOPE_SERIES, layer,
                   pla_step_through_activation(step, pass, layer, ones));
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    int last = pla_step_layers(step);
    pla_tensor errors[PLA_MOST_NODES + 1] = {PLA_NONE};
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    errors[last] = pla_step_error(step, pla_step_value(step, pass, last));
    for (int layer = last; layer > 0; layer--) {
        if (layer < last) {
            errors[layer] = pla_step_pull(step, pass, layer, errors);
            report_units(step, pass, layer);
        }
        pla_step_accumulate(step, pass, layer, errors[layer]);
    }
    pla_step_apply(step);
}

pla_status pla_write_reference(pla_step *reference, const pla_step *step, pla_error *error) {
    static const pla_rule rule = {.info = {.name = "backprop"}, .write = write_step};
    pla_brief brief = step->brief;
    brief.rule = &rule;
    brief.frozen = NULL;
    brief.watches = brief.shows_averages = false;
    return pla_step_write(reference, &brief, error);
}
