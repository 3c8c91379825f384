#include "train/reshape.h"

/* Tensors with a row for each sample have no memory on a shelf, and are passed over. */
static bool take_over(pla_step *step, pla_shelf *shelf, const pla_shelf *old) {
    if (shelf->count != old->count)
        return false;
    for (size_t i = 0; i < shelf->count; i++) {
        pla_view *view = &shelf->views[i];
        if (view->rows == 0)
            continue;
        if (view->rows != old->views[i].rows || view->columns != old->views[i].columns)
            return false;
        step->program.tensors[shelf->tensors[i]].values = view->values = old->views[i].values;
    }
    return true;
}

static pla_status share_tensors(pla_step *step, const pla_step *old, pla_error *error) {
    if (take_over(step, &step->lasting, &old->lasting) &&
        take_over(step, &step->watched, &old->watched))
        return PLA_OK;
    return PLA_FAIL(
        error, PLA_ERROR_DATA,
        "what the rule %s keeps depends on the sequences' length, which so cannot change",
        step->brief.rule->info.name);
}

pla_status pla_write_sharing_step(const pla_trainer *trainer, pla_shape shape, pla_step *step,
                                  pla_error *error) {
    pla_brief brief = trainer->step.brief;
    pla_graph *graph = pla_arena_array(&step->memory, 1, sizeof *graph);
    if (!graph)
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(pla_model_graph(trainer->model, shape, &step->memory, graph, error));
    brief.graph = graph;
    PLA_TRY(pla_step_write(step, &brief, error));
    return share_tensors(step, &trainer->step, error);
}

static void retire(pla_trainer *trainer, pla_step *old) {
    if (!trainer->first_memory.blocks) {
        trainer->first_memory = old->memory;
        old->memory = (pla_arena){0};
    }
    pla_observer_restart(&trainer->observer);
    pla_runner_free(trainer->runner);
    trainer->runner = NULL;
    trainer->watched_room = 0;
    trainer->before.originals = trainer->step.lasting.views;
    pla_step_free(old);
}

pla_status pla_write_step_for(pla_trainer *trainer, pla_shape shape, pla_brief brief,
                              pla_error *error) {
    pla_step *step = &trainer->step, old = *step;
    pla_graph *graph = pla_arena_array(&trainer->memory, 1, sizeof *graph);
    if (!graph)
        return PLA_OUT_OF_MEMORY(error);
    PLA_TRY(pla_model_graph(trainer->model, shape, &trainer->memory, graph, error));
    brief.graph = graph;
    *step = (pla_step){0};
    pla_status status = pla_step_write(step, &brief, error);
    if (!old.brief.graph)
        return status;
    if (status == PLA_OK)
        status = share_tensors(step, &old, error);
    if (status == PLA_OK) {
        retire(trainer, &old);
        return PLA_OK;
    }
    pla_step_free(step);
    *step = old;
    return status;
}
