/* Training an encoder: a regression from signals to codes, by the ordinary trainer. */
#include <string.h>

#include "encoders/examples.h"
#include "sparse/arrays.h"
#include "train/snapshot.h"

enum { USUAL_STEPS = 4000, USUAL_BATCH = 256, FIRST_LOOK = 32 };
#define USUAL_CLIP 1e-2
#define MOST_USUAL_RATE 1e-2

typedef struct {
    pla_encoder *encoder;
    pla_encoder_training options;
    pla_progress_callback *callback;
    void *context;

    pla_pairs pairs;
    pla_array signals, codes; /* those to train on, in the net's units */
    double mean_squared_code;
    pla_snapshot before;
    pla_data *data;
    pla_model *model; /* which has the encoder's graph and weights */
    pla_train_options recipe;
    pla_trainer *trainer;
    size_t next_look; /* the step at which to measure the densities again */
    bool is_stopped;  /* by the caller */
} session;

/* ---- Options ---- */

/* Adam moves each weight by about the rate, and the weights shrink as the atoms grow in number. */
static double usual_rate(const pla_encoder *encoder) {
    return fmin(MOST_USUAL_RATE, 0.4 / (double)encoder->dictionary->facts.atoms);
}

static pla_status read_options(session *s, pla_error *error) {
    pla_encoder_training *o = &s->options;
    if (!(o->held_out >= 0 && o->held_out < 1))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "the share to hold out must be from 0 to below 1, not %g", o->held_out);
    if (!isfinite(o->mixtures))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the mixtures cannot be %g", o->mixtures);
    if (o->steps > INT32_MAX)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "the steps must be at most %d", INT32_MAX);
    o->steps = o->steps ? o->steps : USUAL_STEPS;
    o->batch = o->batch ? o->batch : USUAL_BATCH;
    s->recipe = (pla_train_options){
        .rule = o->rule,
        .settings = o->settings,
        .optimizer = o->optimizer,
        .schedule = o->schedule,
        .rate = o->rate != 0 ? o->rate : usual_rate(s->encoder),
        .clip = o->clip < 0    ? 0
                : o->clip != 0 ? o->clip
                               : USUAL_CLIP,
        .batch = o->batch,
        .seed = o->seed,
        .threads = o->threads,
        .device = o->device,
    };
    return pla_train_options_check(&s->recipe, error);
}

/* ---- The pairs ---- */

static double sum_of_squares(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return sum;
}

static void divide(float *values, size_t count, double unit) {
    for (size_t i = 0; unit != 1 && i < count; i++)
        values[i] = (float)(values[i] / unit);
}

/* The first training chooses the signals' unit. The held-out pairs stay in the user's units. */
static void scale_pairs(session *s) {
    pla_encoder *encoder = s->encoder;
    const size_t length = encoder->dictionary->facts.length,
                 atoms = encoder->dictionary->facts.atoms;
    const size_t given = s->pairs.given, rows = given + s->pairs.mixed;
    float *signals = s->pairs.signals + s->pairs.held_out * length;
    float *codes = s->pairs.codes + s->pairs.held_out * atoms;
    if (encoder->facts.steps == 0)
        pla_set_signal_unit(
            encoder, pla_unit_for(sqrt(sum_of_squares(signals, given * length) / (double)given)));
    divide(signals, rows * length, encoder->signal_unit);
    divide(codes, rows * atoms, pla_code_unit(encoder));
    s->signals = (pla_array){signals, PLA_FLOAT32, rows, length};
    s->codes = (pla_array){codes, PLA_FLOAT32, rows, atoms};
    s->mean_squared_code = sum_of_squares(codes, rows * atoms) / (double)rows;
}

static pla_status measure_densities(session *s, pla_error *error) {
    return pla_measure_densities(s->encoder, s->signals.values, s->pairs.given, error);
}

/* ---- Validation ---- */

/* `quality` may be NULL. */
static pla_status validate(session *s, double *against_targets, pla_code_quality *quality,
                           pla_error *error) {
    const pla_dictionary_facts *facts = &s->encoder->dictionary->facts;
    const size_t rows = s->pairs.held_out, count = rows * facts->atoms;
    const pla_array signals = {s->pairs.signals, PLA_FLOAT32, rows, facts->length};
    float *misses = pla_arena_array(&s->pairs.memory, count, sizeof *misses);
    if (!misses)
        return PLA_OUT_OF_MEMORY(error);
    const pla_coder_options options = {.prepared = true, .threads = s->options.threads};
    pla_coder *coder;
    pla_audit audit = {0};
    PLA_TRY(pla_encoder_coder(s->encoder, &options, &coder, error));
    pla_status status = pla_encode(coder, &signals, &(pla_codes){.dense = misses}, error);
    if (status == PLA_OK && quality)
        status = pla_encoder_audit(coder, &signals, rows, &audit, error);
    pla_coder_free(coder);
    for (size_t i = 0; i < count; i++)
        misses[i] -= s->pairs.codes[i];
    *against_targets =
        pla_relative_error(sum_of_squares(misses, count), sum_of_squares(s->pairs.codes, count));
    if (quality)
        *quality = audit.quality;
    return status;
}

/* ---- The run ---- */

static pla_status make_model(session *s, pla_error *error) {
    const pla_model_options options = {.net = s->encoder->facts.net,
                                       .loss = "squared",
                                       .init = "zero",
                                       .task = PLA_TASK_REGRESSION,
                                       .unscaled = true};
    PLA_TRY(pla_data_from_arrays(&s->signals, &s->codes, &s->data, error));
    PLA_TRY(pla_model_create(s->data, &options, &s->model, error));
    s->model->graph = s->encoder->net.graph;
    s->model->weights = s->encoder->net.weights;
    const size_t steps_in_epoch = (s->signals.rows - 1) / s->options.batch + 1;
    s->recipe.epochs = s->options.steps > steps_in_epoch ? s->options.steps / steps_in_epoch : 1;
    return PLA_OK;
}

static bool watch(const pla_progress *progress, void *context) {
    session *s = context;
    pla_progress shown = *progress;
    shown.loss = pla_relative_error(2 * progress->loss, s->mean_squared_code);
    s->is_stopped = s->callback && !s->callback(&shown, s->context);
    return !s->is_stopped && (progress->step < s->next_look || progress->step == progress->steps);
}

/* A bit for each code that is sparse enough to skip its zeros; past 64, they share bits. */
static uint64_t skipping_pattern(const pla_graph *graph) {
    uint64_t pattern = 0;
    for (int i = 0, note = 0; i < graph->node_count; i++)
        if (pla_is_density_note(&graph->nodes[i]))
            pattern ^= (uint64_t)(graph->nodes[i].setting < PLA_SPARSE) << note++ % 64;
    return pattern;
}

/* The thresholds move, and with them the share of zeros. When that calls for other kernels, a new
 * trainer takes over from a checkpoint. */
static pla_status look_again(session *s, pla_error *error) {
    const uint64_t before = skipping_pattern(&s->model->graph);
    s->next_look = 2 * pla_trainer_progress(s->trainer)->step;
    PLA_TRY(measure_densities(s, error));
    if (skipping_pattern(&s->model->graph) == before)
        return PLA_OK;
    PLA_TRY(pla_trainer_checkpoint(s->trainer, error));
    pla_trainer_free(s->trainer);
    s->recipe.resume = true;
    return pla_trainer_create(s->model, s->data, &s->recipe, &s->trainer, error);
}

static pla_status run(session *s, pla_error *error) {
    PLA_TRY(measure_densities(s, error));
    PLA_TRY(make_model(s, error));
    PLA_TRY(pla_trainer_create(s->model, s->data, &s->recipe, &s->trainer, error));
    pla_status status;
    while ((status = pla_trainer_run(s->trainer, watch, s, error)) == PLA_STOPPED && !s->is_stopped)
        PLA_TRY(look_again(s, error));
    return status == PLA_STOPPED ? PLA_OK : status;
}

/* Fills in `facts`, which the encoder takes only if all goes well. */
static pla_status train(session *s, pla_encoder_facts *facts, pla_error *error) {
    const pla_snapshot *before = &s->before;
    PLA_TRY(validate(s, &facts->error_before, NULL, error));
    const double old_unit = s->encoder->signal_unit;
    scale_pairs(s);
    const double unit = s->encoder->signal_unit;
    PLA_TRY(run(s, error));
    const size_t steps = pla_trainer_progress(s->trainer)->step;
    PLA_TRY(measure_densities(s, error));
    PLA_TRY(validate(s, &facts->error, &facts->validation, error));
    if (facts->error <= facts->error_before) {
        facts->steps += steps;
        return PLA_OK;
    }
    pla_snapshot_restore(before);
    s->encoder->signal_unit = old_unit;
    divide((float *)s->signals.values, s->pairs.given * s->signals.columns, old_unit / unit);
    PLA_TRY(measure_densities(s, error));
    return validate(s, &facts->error, &facts->validation, error);
}

static pla_status train_or_undo(session *s, pla_error *error) {
    pla_encoder *encoder = s->encoder;
    pla_model *net = &encoder->net;
    const size_t node_bytes = (size_t)net->graph.node_count * sizeof(pla_node);
    const double unit = encoder->signal_unit;
    pla_node *nodes = pla_arena_array(&s->pairs.memory, 1, node_bytes);
    if (!nodes || !pla_snapshot_start(&s->before, net->weights, (size_t)net->graph.parameter_count,
                                      &s->pairs.memory))
        return PLA_OUT_OF_MEMORY(error);
    memcpy(nodes, net->graph.nodes, node_bytes);
    pla_snapshot_take(&s->before);
    pla_encoder_facts facts = encoder->facts;
    pla_status status = train(s, &facts, error);
    if (status == PLA_OK) {
        encoder->facts = facts;
        pla_count_costs(encoder);
        return s->is_stopped ? PLA_FAIL(error, PLA_STOPPED, "training was stopped") : PLA_OK;
    }
    pla_snapshot_restore(&s->before);
    memcpy(net->graph.nodes, nodes, node_bytes);
    encoder->signal_unit = unit;
    return status;
}

pla_status pla_encoder_train(pla_encoder *encoder, const pla_array *signals,
                             const pla_array *targets, const pla_encoder_training *options,
                             pla_progress_callback *callback, void *context, pla_error *error) {
    session s = {encoder, options ? *options : (pla_encoder_training){0}, callback, context,
                 .next_look = FIRST_LOOK};
    pla_status status = read_options(&s, error);
    if (status == PLA_OK)
        status = pla_make_pairs(encoder, signals, targets, &s.options, &s.pairs, error);
    if (status == PLA_OK)
        status = train_or_undo(&s, error);
    pla_trainer_free(s.trainer);
    pla_model_free(s.model);
    pla_data_free(s.data);
    pla_arena_free(&s.pairs.memory);
    return status;
}
