/* The Kolen-Pollack rule (as in Akrout, Wilson, Humphreys, Lillicrap and Tweed, 2019).
 *
 * Feedback alignment, where B gets W's step S as it leaves the optimiser, and the same decay:
 *
 *   W = keep W + S,   B = keep B + Sᵀ,   keep = 1 − rate × decay
 *
 * So W − Bᵀ shrinks by `keep` at each step, although no weight is ever copied. */
#include "rules/backprop.h"

static const pla_rule_option options[] = {
    {"shared-decay", "added to the decay, to draw W and B together (under sgd, by default 0.012)",
     0.3, 0, .most = 1e6},
};

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_program *program = &step->program;
    pla_replace_transposes(step, pla_step_feedback_for);
    pla_backpropagate(step);

    pla_parameter_info w;
    size_t count = 0;
    while (pla_step_parameter(step, count, &w))
        count++;
    pla_tensor keep = pla_kept_share(program),
               *decayed = pla_arena_array(&step->passes, count, sizeof *decayed);
    program->out_of_memory |= !decayed;
    for (size_t i = 0; decayed && pla_step_parameter(step, i, &w); i++)
        if (w.carries_error && step->updates[i].change) /* a frozen weight has none */
            decayed[i] = pla_advance(program, PLA_NONE, keep, w.tensor);
    pla_step_apply(step);
    for (size_t i = 0; decayed && pla_step_parameter(step, i, &w); i++)
        if (decayed[i]) {
            pla_tensor s = pla_step_transpose(step, pla_subtract(program, w.tensor, decayed[i]));
            pla_tensor b = pla_step_feedback_for(step, w.tensor);
            PLA_MAP(program, PLA_MIX, .out = b, .in = {b, s}, .by = {keep, PLA_ONE});
        }
}

const pla_rule pla_rule_kolen_pollack = {
    .info = {"kolen-pollack", "feedback weights learn the same steps as the forward weights",
             options, PLA_COUNT(options),
             .drops = PLA_DROPS_TWO_WAY_SYNAPSES | PLA_DROPS_WEIGHT_TRANSPORT},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
    .decay_option = "shared-decay",
};
