/* Zero-divergence inference learning (Song, Lukasiewicz, Xu and Bogacz, 2020).
 *
 * The states settle as under `pc`, at a state rate of 1. After s steps the layers s edges below the
 * output learn, and no others. The error has just arrived there, and is backpropagation's d; the
 * states below have not yet moved. So the changes are backpropagation's exactly.
 *
 * No later change depends on a layer that the error has passed, so the changes are applied together
 * at the end, and the planner drops that layer's further steps unless they are probed. */
#include "rules/settling.h"

/* Each layer's number of edges from the output, which must be the same on every path. Returns
 * the largest. */
static int find_depths(pla_step *step, int *depths) {
    int last = pla_step_layers(step), deepest = 0;
    depths[last] = 0;
    for (int l = last - 1; l > 0; l--) {
        depths[l] = 0;
        for (int later = l + 1; later <= last; later++) {
            if (!pla_step_feeds(step, l, later))
                continue;
            if (depths[l] && depths[l] != depths[later] + 1)
                (void)PLA_REFUSE(step,
                                 "layer %d reaches the output by paths of %d and %d edges, so its "
                                 "error would not arrive at one step; pc-fixed takes any graph",
                                 l, depths[l], depths[later] + 1);
            depths[l] = depths[later] + 1;
        }
        deepest = depths[l] > deepest ? depths[l] : deepest;
    }
    return deepest;
}

static void learn_at_the_front(pla_settling *s) {
    const int *depths = s->context;
    for (int l = 1; l <= s->last; l++)
        if (depths[l] == s->steps_written)
            pla_step_accumulate(s->step, s->now, l, s->errors[l]);
}

static void write_step(pla_step *step, void *context) {
    (void)context;
    int depths[PLA_MOST_NODES + 1];
    pla_settling s;
    pla_settling_start(&s, step, find_depths(step, depths));
    s.look = pla_settling_look_at_states;
    s.at_each_step = learn_at_the_front;
    s.context = depths;
    s.is_written_out = true;
    pla_settle(&s);
    learn_at_the_front(&s);
    pla_step_apply(step);
}

const pla_rule pla_rule_zil = {
    .info = {.name = "zil",
             .summary = "predictive coding in which each layer learns as the error reaches it",
             .drops = PLA_DROPS_GLOBAL_ERROR},
    .write = write_step,
    .needs = PLA_NEEDS_SLOPES,
};
