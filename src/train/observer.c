#include <math.h>
#include <string.h>

#include "probes/trace.h"
#include "train/trainer.h"

enum { SETTLED_ROWS = 8, MOST_NAMED_LAYERS = 8 };

/* A probe takes as many rows as have that many numbers in all layers, within these bounds. */
enum { PROBED_NUMBERS = 1 << 20, LEAST_PROBED_ROWS = 16, PROBED_ROWS = 256 };

/* Checks come ever more rarely: after 32 steps, 128 more, 640 more and so on, and at a run's end.
 * A signal may need a step for each layer that it crosses. */
enum { FIRST_CHECK = 32, CHECK_GROWTH = 4, LEAST_CHECKED_STEPS = 8 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Up to `most` rows, evenly spread. `rows` is their memory. */
static pla_sample spread_sample(const pla_trainer *trainer, const pla_lesson *lesson,
                                uint32_t *rows, size_t most) {
    const pla_examples *examples = &lesson->examples;
    pla_sample sample = {lesson->sources, rows, .count = least(most, examples->count)};
    for (size_t i = 0; i < sample.count; i++)
        rows[i] = examples->rows[i * examples->count / sample.count];
    pla_next_scalars(trainer, sample.count, sample.scalars);
    sample.scalars[PLA_FED_CARRY] = 0; /* these rows follow no others */
    return sample;
}

static size_t rows_to_probe(const pla_graph *graph) {
    double numbers = 0;
    for (int site = 0; site < graph->site_count; site++) {
        pla_shape shape = graph->nodes[graph->sites[site]].shape;
        numbers += (double)pla_positions(shape) * shape.channels;
    }
    return (size_t)fmin(PROBED_ROWS, fmax(LEAST_PROBED_ROWS, PROBED_NUMBERS / numbers));
}

/* ---- Probes ---- */

static pla_status probe(pla_trainer *trainer, const pla_lesson *lesson, pla_error *error) {
    pla_observer *observer = &trainer->observer;
    if (!observer->prober) {
        pla_status status = pla_prober_create(&trainer->step, &observer->prober, error);
        if (status != PLA_OK) {
            pla_prober_free(observer->prober);
            observer->prober = NULL;
            return status;
        }
    }
    uint32_t rows[PROBED_ROWS];
    pla_sample sample = spread_sample(trainer, lesson, rows, rows_to_probe(&trainer->model->graph));
    return pla_probe(observer->prober, &sample, pla_steps_done(trainer), &observer->readings,
                     error);
}

/* `*lesson` is `other`, which is to be freed in any case; or if `data` is NULL, the trainer's. */
static pla_status choose_lesson(pla_trainer *trainer, const pla_data *data, pla_lesson *other,
                                const pla_lesson **lesson, pla_error *error) {
    *lesson = data ? other : &trainer->lesson;
    if (!data && trainer->fed && !trainer->in_callback)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "this trainer has no data of its own: give some");
    PLA_TRY(pla_bring_up_to_date(trainer, error));
    if (!data)
        return PLA_OK;
    PLA_TRY(pla_lesson_read(trainer, data, other, error));
    return pla_lesson_fill_sources(trainer, other, error);
}

pla_status pla_trainer_probe(pla_trainer *trainer, const pla_data *data, pla_error *error) {
    pla_lesson other = {0};
    const pla_lesson *lesson;
    pla_status status = choose_lesson(trainer, data, &other, &lesson, error);
    if (status == PLA_OK)
        status = probe(trainer, lesson, error);
    pla_examples_free(&other.examples);
    return status;
}

size_t pla_trainer_readings(pla_trainer *trainer, const pla_reading **readings) {
    pla_readings *list = &trainer->observer.readings;
    size_t count = list->count;
    *readings = list->items;
    list->count = 0;
    return count;
}

static pla_status trace(pla_trainer *trainer, const pla_lesson *lesson, char **text,
                        pla_error *error) {
    pla_sample sample = {lesson->sources, lesson->examples.rows, .count = lesson->examples.count};
    if (lesson == &trainer->lesson) {
        size_t done = lesson->progress.epoch_ended ? 0 : lesson->epoch_rows;
        if (done == 0)
            pla_order_rows(trainer, lesson->progress.epoch + 1);
        sample.rows = lesson->order + done;
        sample.count = least(lesson->batch, sample.count - done);
    }
    double rate = pla_next_scalars(trainer, sample.count, sample.scalars);
    return pla_trace(&trainer->step, &sample, rate, text, error);
}

pla_status pla_trainer_trace(pla_trainer *trainer, const pla_data *data, char **text,
                             pla_error *error) {
    *text = NULL;
    pla_lesson other = {0};
    const pla_lesson *lesson;
    pla_status status = choose_lesson(trainer, data, &other, &lesson, error);
    if (status == PLA_OK)
        status = trace(trainer, lesson, text, error);
    pla_examples_free(&other.examples);
    return status;
}

/* ---- Warnings ---- */

/* A user's rule may leave a layer alone on purpose, and then writes nothing that changes it. */
static bool lacks_signal(const pla_trainer *trainer, int layer) {
    const pla_signal_watch *watch = &trainer->observer.signal;
    return pla_signal_is_missing(watch, layer) &&
           (watch->is_written[layer] || trainer->recipe.rule.info.raise_for_signal);
}

/* As "1, 2, 5". Returns how many there are. */
static int name_still_layers(const pla_trainer *trainer, char *text, size_t room) {
    int count = 0;
    for (int layer = 1; layer <= pla_step_layers(&trainer->step); layer++) {
        if (!lacks_signal(trainer, layer) || ++count > MOST_NAMED_LAYERS + 1)
            continue;
        size_t used = strlen(text);
        if (count > MOST_NAMED_LAYERS)
            (void)snprintf(text + used, room - used, " and more");
        else
            (void)snprintf(text + used, room - used, "%s%d", used ? ", " : "", layer);
    }
    return count;
}

static pla_status check_signal(pla_trainer *trainer, pla_error *error) {
    pla_observer *observer = &trainer->observer;
    pla_signal_look(&observer->signal);
    char layers[64] = "";
    int count = name_still_layers(trainer, layers, sizeof layers);
    if (count == 0)
        return PLA_OK;
    const char *option = trainer->recipe.rule.info.raise_for_signal;
    observer->signal_warning = pla_arena_print(
        &trainer->memory,
        "layer%s %s get%s no signal, and did not learn in steps %zu to %zu. %s%s%s units are dead "
        "or saturated, or the first weights too small: change init or the activation, or lower the "
        "rate",
        count > 1 ? "s" : "", layers, count > 1 ? "" : "s", observer->last_check + 1,
        pla_steps_done(trainer), option ? "Raise the rule's option " : "", option ? option : "",
        option ? ". If that does not help," : "It may be that");
    return observer->signal_warning ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

static pla_status check_settling(pla_trainer *trainer, pla_error *error) {
    pla_observer *observer = &trainer->observer;
    const char *option = trainer->recipe.rule.info.lower_to_settle;
    if (!option || observer->settling_warning)
        return PLA_OK;
    uint32_t rows[SETTLED_ROWS];
    pla_sample sample = spread_sample(trainer, &trainer->lesson, rows, SETTLED_ROWS);
    PLA_TRY(pla_energy_look(&observer->energy, &sample, error));
    if (!pla_energy_diverged(&observer->energy))
        return PLA_OK;
    observer->settling_warning = pla_arena_print(
        &trainer->memory,
        "settling diverges: at training step %zu the energy rose from %.3g to %.3g, where it "
        "should fall. Lower the rule's option %s",
        pla_steps_done(trainer) + 1, observer->energy.first, observer->energy.last, option);
    return observer->settling_warning ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

const char *pla_trainer_warning(pla_trainer *trainer) {
    pla_observer *observer = &trainer->observer;
    if (observer->settling_warning && !observer->settling_told) {
        observer->settling_told = true;
        return observer->settling_warning;
    }
    if (observer->signal_warning && !observer->signal_told) {
        observer->signal_told = true;
        return observer->signal_warning;
    }
    return NULL;
}

static pla_status check(pla_trainer *trainer, pla_error *error) {
    pla_observer *observer = &trainer->observer;
    PLA_TRY(check_settling(trainer, error));
    if (!observer->signal_warning)
        PLA_TRY(check_signal(trainer, error));
    size_t done = pla_steps_done(trainer);
    observer->next_check = done + CHECK_GROWTH * (done - observer->last_check);
    observer->last_check = done;
    return PLA_OK;
}

/* ---- When ---- */

static size_t steps_to_cross(const pla_trainer *trainer) {
    return 2 * (size_t)pla_step_layers(&trainer->step);
}

pla_status pla_observe_beginning(pla_trainer *trainer, pla_error *error) {
    pla_observer *observer = &trainer->observer;
    if (observer->has_begun)
        return PLA_OK;
    if (!pla_signal_start(&observer->signal, &trainer->step, &trainer->memory))
        return PLA_OUT_OF_MEMORY(error);
    observer->has_begun = true;
    pla_signal_mark(&observer->signal);
    pla_energy_start(&observer->energy, &trainer->step);
    observer->last_check = pla_steps_done(trainer);
    observer->next_check = observer->last_check + FIRST_CHECK + steps_to_cross(trainer);
    PLA_TRY(check_settling(trainer, error));
    return trainer->recipe.options.probes ? probe(trainer, &trainer->lesson, error) : PLA_OK;
}

size_t pla_steps_to_next_probe(const pla_trainer *trainer) {
    const pla_train_options *options = &trainer->recipe.options;
    return options->probes && options->probe_every
               ? options->probe_every - pla_steps_done(trainer) % options->probe_every
               : SIZE_MAX;
}

pla_status pla_observe(pla_trainer *trainer, pla_error *error) {
    const pla_train_options *options = &trainer->recipe.options;
    const pla_progress *progress = &trainer->lesson.progress;
    const pla_observer *observer = &trainer->observer;
    size_t done = pla_steps_done(trainer);
    bool run_ends = !trainer->fed && progress->step == progress->steps;
    bool checks =
        done >= observer->next_check ||
        (run_ends && done >= observer->last_check + LEAST_CHECKED_STEPS + steps_to_cross(trainer));
    bool probes =
        options->probes && (options->probe_every ? done % options->probe_every == 0 || run_ends
                                                 : progress->epoch_ended);
    if (checks || probes)
        PLA_TRY(trainer->runner->store(trainer->runner, error));
    if (checks)
        PLA_TRY(check(trainer, error));
    return probes ? probe(trainer, &trainer->lesson, error) : PLA_OK;
}

void pla_observer_free(pla_observer *observer) {
    pla_prober_free(observer->prober);
    pla_energy_free(&observer->energy);
    free(observer->readings.items);
}
