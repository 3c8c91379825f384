/* The training loop: it shuffles, feeds the runner some steps at a time, and watches the loss. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/status.h"
#include "model/model.h"
#include "program/runner.h"
#include "train/guard.h"
#include "train/recipe.h"

enum { MOST_CHUNK_STEPS = 1024 };
#define CHUNK_SECONDS 0.04 /* between two looks at the loss */

struct pla_trainer {
    pla_model *model;
    pla_recipe recipe;
    pla_examples examples;
    pla_step *step;
    pla_runner *runner;
    size_t chunk_steps;
    float (*scalars)[PLA_FED_SCALARS]; /* [chunk_steps] */
    uint32_t *order;                   /* [examples.count] */
    pla_guard guard;

    pla_progress progress;
    size_t epoch_rows; /* done in this epoch */
    double epoch_loss;
    bool diverged;
    pla_arena memory;
};

static pla_status plan(pla_trainer *trainer, pla_error *error) {
    const pla_model *model = trainer->model;
    const pla_recipe *recipe = &trainer->recipe;
    pla_step *step = trainer->step = pla_arena_array(&trainer->memory, 1, sizeof *step);
    if (!step)
        return PLA_OUT_OF_MEMORY(error);
    pla_program program = pla_program_start((int)recipe->options.batch);
    pla_net_start(&step->net, &program, &model->graph, model->weights);
    step->program = &program;
    step->input = pla_gather(&program, PLA_SOURCE_INPUTS, model->graph.nodes[0].width,
                             trainer->examples.density);
    step->target = pla_gather(&program, PLA_SOURCE_TARGETS, pla_model_units(model), 1);
    step->output = model->graph.site_count - 1;
    memcpy(step->options, recipe->settings, sizeof step->options);
    step->loss = model->loss;
    step->optimizer = &recipe->optimizer;
    step->seed = recipe->options.seed;
    step->memory = &trainer->memory;
    recipe->rule->write(step);
    step->program = step->net.program = NULL;
    return pla_runner_create(recipe->device, &program, recipe->options.threads, &trainer->runner,
                             error);
}

static pla_status prepare(pla_trainer *trainer, const pla_data *data,
                          const pla_train_options *options, pla_error *error) {
    pla_recipe *recipe = &trainer->recipe;
    PLA_TRY(pla_recipe_read(options, recipe, error));
    PLA_TRY(pla_check_needs(recipe->rule, &trainer->model->graph, error));
    PLA_TRY(pla_transform_apply(trainer->model->transform, data, true, &trainer->examples, error));
    size_t rows = trainer->examples.count;
    PLA_TRY(pla_recipe_fit(recipe, rows, error));
    PLA_TRY(plan(trainer, error));
    recipe->options.threads = trainer->runner->threads;

    pla_arena *memory = &trainer->memory;
    trainer->chunk_steps =
        (size_t)fmin(MOST_CHUNK_STEPS, ceil(CHUNK_SECONDS / trainer->runner->step_seconds));
    trainer->scalars = pla_arena_array(memory, trainer->chunk_steps, sizeof *trainer->scalars);
    trainer->order = pla_arena_array(memory, rows, sizeof *trainer->order);
    if (!trainer->scalars || !trainer->order ||
        !pla_guard_start(&trainer->guard, trainer->model, &trainer->examples, memory))
        return PLA_OUT_OF_MEMORY(error);
    size_t steps_in_epoch = (rows + recipe->options.batch - 1) / recipe->options.batch;
    trainer->progress = (pla_progress){.epochs = recipe->options.epochs,
                                       .steps = recipe->options.epochs * steps_in_epoch,
                                       .epoch_ended = true};
    return PLA_OK;
}

pla_status pla_trainer_create(pla_model *model, const pla_data *data,
                              const pla_train_options *options, pla_trainer **trainer,
                              pla_error *error) {
    *trainer = calloc(1, sizeof **trainer);
    if (!*trainer)
        return PLA_OUT_OF_MEMORY(error);
    (*trainer)->model = model;
    pla_status status = prepare(*trainer, data, options, error);
    if (status != PLA_OK) {
        pla_trainer_free(*trainer);
        *trainer = NULL;
    }
    return status;
}

/* An epoch's order depends on the seed and its number alone. */
static void start_epoch(pla_trainer *trainer) {
    const pla_train_options *options = &trainer->recipe.options;
    trainer->progress.epoch++;
    trainer->epoch_rows = 0;
    trainer->epoch_loss = 0;
    memcpy(trainer->order, trainer->examples.rows, trainer->examples.count * sizeof(uint32_t));
    if (options->in_order || options->batch == trainer->examples.count)
        return; /* one batch sums the same rows in any order */
    pla_random stream =
        pla_random_stream(options->seed, PLA_RANDOM_ORDER, (uint32_t)trainer->progress.epoch);
    pla_random_shuffle(&stream, trainer->order, trainer->examples.count);
}

static pla_feed next_chunk(pla_trainer *trainer) {
    const pla_recipe *recipe = &trainer->recipe;
    pla_progress *progress = &trainer->progress;
    size_t left = trainer->examples.count - trainer->epoch_rows, rows = 0;
    for (size_t i = 0; i < trainer->chunk_steps && rows < left; i++, progress->step++) {
        size_t batch = left - rows < recipe->options.batch ? left - rows : recipe->options.batch;
        double rate =
            recipe->options.rate * pla_schedule_share(recipe->schedule, recipe->options.warmup,
                                                      progress->step, progress->steps);
        pla_optimizer_feed(&recipe->optimizer, rate, progress->step, batch, trainer->scalars[i]);
        rows += batch;
    }
    return (pla_feed){trainer->order + trainer->epoch_rows, rows, .scalars = trainer->scalars[0]};
}

static pla_status diverged(pla_trainer *trainer, pla_error *error) {
    trainer->diverged = true;
    pla_guard_restore(&trainer->guard, trainer->model);
    return PLA_FAIL(error, PLA_ERROR_DIVERGED,
                    "training diverged in epoch %zu, by step %zu: try a rate below %g%s",
                    trainer->progress.epoch, trainer->progress.step, trainer->recipe.options.rate,
                    trainer->recipe.rule->info.option_count ? ", or gentler settings of the rule"
                                                            : "");
}

static pla_status run_chunk(pla_trainer *trainer, pla_error *error) {
    pla_progress *progress = &trainer->progress;
    if (progress->epoch_ended)
        start_epoch(trainer);
    pla_feed feed = next_chunk(trainer);
    double loss;
    PLA_TRY(trainer->runner->run(trainer->runner, &feed, &loss, error));
    trainer->epoch_rows += feed.count;
    trainer->epoch_loss += loss;
    progress->loss = trainer->epoch_loss / (double)trainer->epoch_rows;
    progress->epoch_ended = trainer->epoch_rows == trainer->examples.count;
    return pla_guard_check_loss(&trainer->guard, loss / (double)feed.count, feed.rows, feed.count,
                                error);
}

static pla_status finish(pla_trainer *trainer, pla_error *error) {
    pla_model *model = trainer->model;
    PLA_TRY(trainer->runner->store(trainer->runner, error));
    PLA_TRY(pla_guard_check_model(&trainer->guard, model, error));
    json_decref(model->training);
    model->training = pla_recipe_to_json(&trainer->recipe, trainer->examples.count);
    return model->training ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

static pla_status run(pla_trainer *trainer, pla_progress_callback *callback, void *context,
                      pla_error *error) {
    pla_progress *progress = &trainer->progress;
    PLA_TRY(trainer->runner->load(
        trainer->runner, (pla_source[]){trainer->examples.inputs, trainer->examples.targets},
        error));
    bool wanted = true;
    while (wanted && progress->step < progress->steps) {
        PLA_TRY(run_chunk(trainer, error));
        if (callback && progress->epoch_ended)
            PLA_TRY(trainer->runner->store(trainer->runner, error));
        wanted = !callback || callback(progress, context);
    }
    PLA_TRY(finish(trainer, error));
    return wanted ? PLA_OK
                  : PLA_FAIL(error, PLA_STOPPED, "stopped after step %zu of %zu", progress->step,
                             progress->steps);
}

pla_status pla_trainer_run(pla_trainer *trainer, pla_progress_callback *callback, void *context,
                           pla_error *error) {
    pla_status status =
        trainer->diverged ? PLA_ERROR_DIVERGED : run(trainer, callback, context, error);
    return status == PLA_ERROR_DIVERGED ? diverged(trainer, error) : status;
}

const pla_train_options *pla_trainer_options(const pla_trainer *trainer) {
    return &trainer->recipe.options;
}

bool pla_trainer_tensor(pla_trainer *trainer, size_t index, pla_view *view) {
    if (index >= trainer->step->kept_count)
        return false;
    *view = trainer->step->kept[index];
    return true;
}

void pla_trainer_free(pla_trainer *trainer) {
    if (!trainer)
        return;
    pla_runner_free(trainer->runner);
    pla_examples_free(&trainer->examples);
    pla_arena_free(&trainer->memory);
    free(trainer);
}
