#include "graph/init.h"
#include "rules/rule.h"

pla_tensor pla_output_error(pla_step *step, pla_tensor prediction) {
    return pla_loss_error(step->loss, step->program, prediction, step->target, false);
}

pla_tensor pla_observe(pla_step *step, pla_tensor prediction) {
    return pla_loss_error(step->loss, step->program, prediction, step->target, true);
}

/* A named tensor that lasts as long as the trainer. */
static const pla_view *keep(pla_step *step, const char *name, int rows, int columns) {
    size_t stride = (size_t)pla_stride(columns);
    float *values = pla_arena_array(step->memory, (size_t)rows, stride * sizeof(float));
    if (!name || !values) {
        step->program->out_of_memory = true;
        return NULL;
    }
    step->kept[step->kept_count] = (pla_view){name, values, (size_t)rows, (size_t)columns, stride};
    return &step->kept[step->kept_count++];
}

void pla_use_random_feedback(pla_step *step) {
    const pla_graph *graph = step->net.graph;
    pla_init init;
    (void)pla_init_parse("glorot", &init, NULL);
    for (int i = 0; i < graph->parameter_count; i++) {
        const pla_parameter *weight = &graph->parameters[i];
        if (weight->shape.bias || weight->layer == 1) /* no error goes back to the input */
            continue;
        const pla_view *matrix =
            keep(step, pla_arena_print(step->memory, "%s.feedback", weight->name),
                 weight->shape.columns, weight->shape.rows);
        if (!matrix)
            return;
        pla_init_fill(&init, pla_random_stream(step->seed, PLA_RANDOM_FEEDBACK, (uint32_t)i),
                      matrix);
        step->feedback[i] = pla_external(step->program, matrix);
    }
}

void pla_send_back(pla_step *step, const pla_pass *pass, int site, pla_tensor error,
                   pla_tensors *errors) {
    pla_go_back(pass, site, error, step->feedback, errors, NULL);
}

void pla_accumulate(pla_step *step, const pla_pass *pass, int site, pla_tensor error) {
    pla_go_back(pass, site, error, step->feedback, NULL, step->changes);
}

void pla_apply(pla_step *step) {
    const pla_graph *graph = step->net.graph;
    for (int i = 0; i < graph->parameter_count; i++) {
        pla_update *update = &step->updates[i];
        update->weight = step->net.weights[i];
        update->decays = !graph->parameters[i].shape.bias;
        update->change = step->changes[i];
        step->changes[i] = PLA_NONE;
    }
    pla_optimizer_write(step->optimizer, step->program, step->updates,
                        (size_t)graph->parameter_count);
}
