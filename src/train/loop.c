/* The training loop: it shuffles, feeds the runner some steps at a time, and watches the loss. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "model/predictor.h"
#include "train/trainer.h"

/* An epoch's order depends on the seed and its number alone. */
static void start_epoch(pla_trainer *trainer) {
    const pla_train_options *options = &trainer->recipe.options;
    pla_lesson *lesson = &trainer->lesson;
    size_t epoch = trainer->epochs_before + ++lesson->progress.epoch, rows = lesson->examples.count;
    lesson->epoch_rows = 0;
    lesson->epoch_loss = 0;
    memcpy(lesson->order, lesson->examples.rows, rows * sizeof *lesson->order);
    if (options->in_order || lesson->batch == rows)
        return; /* one batch sums the same rows in any order */
    pla_random stream = pla_random_stream(options->seed, PLA_RANDOM_ORDER, (uint32_t)epoch);
    pla_random_shuffle(&stream, lesson->order, rows);
}

static pla_feed next_chunk(pla_trainer *trainer) {
    const pla_recipe *recipe = &trainer->recipe;
    pla_lesson *lesson = &trainer->lesson;
    pla_progress *progress = &lesson->progress;
    size_t left = lesson->examples.count - lesson->epoch_rows, rows = 0;
    for (size_t i = 0; i < trainer->chunk_steps && rows < left; i++, progress->step++) {
        size_t batch = left - rows < lesson->batch ? left - rows : lesson->batch;
        double share = pla_schedule_share(recipe->schedule, recipe->options.warmup, progress->step,
                                          progress->steps);
        pla_optimizer_feed(&recipe->optimizer, recipe->options.rate * share,
                           trainer->steps_before + progress->step, batch, trainer->scalars[i]);
        rows += trainer->watched_rows = batch;
    }
    return (pla_feed){lesson->order + lesson->epoch_rows, rows, .scalars = trainer->scalars[0]};
}

static pla_status run_chunk(pla_trainer *trainer, pla_error *error) {
    pla_lesson *lesson = &trainer->lesson;
    pla_progress *progress = &lesson->progress;
    if (progress->epoch_ended)
        start_epoch(trainer);
    pla_feed feed = next_chunk(trainer);
    double loss = 0;
    PLA_TRY(trainer->runner->run(trainer->runner, &feed, &loss, error));
    lesson->epoch_rows += feed.count;
    lesson->epoch_loss += loss;
    progress->loss = lesson->epoch_loss / (double)lesson->epoch_rows;
    progress->epoch_ended = lesson->epoch_rows == lesson->examples.count;
    progress->validation = NULL;
    if (trainer->step.has_own_loss) /* of which nothing tells the usual size */
        return isfinite(loss) ? PLA_OK : PLA_ERROR_DIVERGED;
    return pla_guard_check_loss(&trainer->guard, loss / (double)feed.count / lesson->heaviest,
                                &lesson->examples, feed.rows, feed.count, error);
}

/* Scores the epoch, and ends the run if patience has run out. */
static pla_status validate(pla_trainer *trainer, pla_error *error) {
    pla_validation *validation = &trainer->validation;
    pla_progress *progress = &trainer->lesson.progress;
    pla_status status = pla_evaluate_examples(validation->predictor, &validation->examples,
                                              &validation->score, error);
    if (status != PLA_OK) { /* the weights are to blame, or else the data is */
        PLA_TRY(pla_guard_check_model(&trainer->guard, &trainer->lesson.examples, error));
        return status;
    }
    progress->validation = &validation->score;
    size_t patience = trainer->recipe.options.patience;
    if (patience &&
        (validation->best_epoch == 0 || validation->score.loss < validation->best_loss)) {
        validation->best_loss = validation->score.loss;
        validation->best_epoch = progress->epoch;
        pla_snapshot_take(&validation->best);
    }
    if (patience && progress->epoch - validation->best_epoch >= patience) {
        progress->steps = progress->step;
        progress->epochs = progress->epoch;
    }
    return PLA_OK;
}

static pla_status run_lesson(pla_trainer *trainer, pla_progress_callback *callback, void *context,
                             pla_error *error) {
    pla_runner *runner = trainer->runner;
    const pla_progress *progress = &trainer->lesson.progress;
    PLA_TRY(runner->load(runner, trainer->lesson.sources, error));
    bool wanted = true;
    while (wanted && progress->step < progress->steps) {
        PLA_TRY(run_chunk(trainer, error));
        if (progress->epoch_ended && (callback || trainer->validation.predictor))
            PLA_TRY(runner->store(runner, error));
        if (progress->epoch_ended && trainer->validation.predictor)
            PLA_TRY(validate(trainer, error));
        wanted = !callback || callback(progress, context);
        if (callback && progress->epoch_ended) /* it may have changed the weights */
            PLA_TRY(runner->load(runner, NULL, error));
    }
    PLA_TRY(runner->store(runner, error));
    if (trainer->validation.best_epoch && progress->step == progress->steps) {
        pla_snapshot_restore(&trainer->validation.best);
        trainer->validation.best_epoch = 0;
    }
    PLA_TRY(pla_guard_check_model(&trainer->guard, &trainer->lesson.examples, error));
    return wanted ? PLA_OK
                  : PLA_FAIL(error, PLA_STOPPED, "stopped after step %zu of %zu", progress->step,
                             progress->steps);
}

static pla_status undo_blow_up(pla_trainer *trainer, pla_error *error) {
    const pla_progress *progress = &trainer->lesson.progress;
    pla_snapshot_restore(&trainer->before);
    return PLA_FAIL(error, PLA_ERROR_DIVERGED,
                    "training diverged in epoch %zu, by step %zu: try a rate below %g%s",
                    trainer->epochs_before + progress->epoch,
                    trainer->steps_before + progress->step, trainer->recipe.options.rate,
                    trainer->recipe.rule.info.option_count ? ", or gentler settings of the rule"
                                                           : "");
}

/* Notes in the model how it was trained, after a lesson that ended in `status`. */
static pla_status record(pla_trainer *trainer, pla_status status, size_t rows, size_t epochs,
                         pla_error *error) {
    json_t *training = pla_recipe_to_json(&trainer->recipe, rows, epochs);
    if (!training)
        return PLA_OUT_OF_MEMORY(error);
    json_decref(trainer->model->training);
    trainer->model->training = training;
    return status;
}

pla_status pla_trainer_run(pla_trainer *trainer, pla_progress_callback *callback, void *context,
                           pla_error *error) {
    if (trainer->fed)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "this trainer has no data of its own: feed it");
    if (trainer->failure.status != PLA_OK)
        return PLA_FAIL(error, trainer->failure.status, "%s", trainer->failure.message);
    pla_error cause;
    pla_status status = run_lesson(trainer, callback, context, &cause);
    if (status == PLA_ERROR_DIVERGED)
        undo_blow_up(trainer, &cause);
    if (status != PLA_OK && error)
        *error = cause;
    if (status == PLA_OK || status == PLA_STOPPED)
        return record(trainer, status, trainer->lesson.examples.count,
                      trainer->lesson.progress.epoch, error);
    trainer->failure = cause;
    return status;
}

pla_status pla_trainer_feed(pla_trainer *trainer, const pla_data *data, pla_feed_mode mode,
                            pla_progress_callback *callback, void *context, double *loss,
                            pla_error *error) {
    if (!trainer->fed || !data || (unsigned)mode > PLA_FEED_TRIAL)
        return PLA_FAIL(
            error, PLA_ERROR_OPTION,
            "feeding takes a trainer created without data, some data, and a known mode");
    PLA_TRY(pla_trainer_take_up(trainer, data, mode, error));
    const pla_lesson *lesson = &trainer->lesson;
    pla_status status = run_lesson(trainer, callback, context, error);
    if (loss)
        *loss = lesson->progress.loss;
    if (status == PLA_ERROR_DIVERGED)
        return undo_blow_up(trainer, error);
    if (mode == PLA_FEED_TRIAL || (status != PLA_OK && status != PLA_STOPPED)) {
        pla_snapshot_restore(&trainer->before);
        return status;
    }
    trainer->steps_before += lesson->progress.step;
    trainer->rows_before += lesson->epoch_rows;
    return record(trainer, status, trainer->rows_before, ++trainer->epochs_before, error);
}
