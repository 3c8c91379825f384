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

static void follow(pla_step *step, pla_tensor weight, pla_tensor decayed) {
    pla_program *program = &step->program;
    pla_tensor s = pla_step_transpose(step, pla_subtract(program, weight, decayed));
    pla_tensor b = pla_step_feedback_for(step, weight);
    PLA_MAP(program, PLA_MIX, .out = b, .in = {b, s}, .by = {pla_kept_share(program), PLA_ONE});
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    pla_replace_transposes(step, pla_step_feedback_for);
    pla_backpropagate(step);

    pla_program *program = &step->program;
    const pla_graph *graph = step->net.graph;
    pla_tensor *decayed =
        pla_arena_array(&step->passes, (size_t)graph->parameter_count, sizeof *decayed);
    program->out_of_memory |= !decayed;
    for (int i = 0; decayed && i < graph->parameter_count; i++)
        if (graph->parameters[i].carries_error && step->updates[i].change) /* unless frozen */
            decayed[i] =
                pla_advance(program, PLA_NONE, pla_kept_share(program), step->net.weights[i]);
    pla_step_apply(step);
    for (int i = 0; decayed && i < graph->parameter_count; i++)
        if (decayed[i])
            follow(step, step->net.weights[i], decayed[i]);
}

const pla_rule pla_rule_kolen_pollack = {
    .info = {"kolen-pollack", "feedback weights learn the same steps as the forward weights",
             options, PLA_COUNT(options),
             .drops = PLA_DROPS_TWO_WAY_SYNAPSES | PLA_DROPS_WEIGHT_TRANSPORT},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
    .decay_option = "shared-decay",
};
