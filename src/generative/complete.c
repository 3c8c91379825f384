/* Filling in what rows lack, and drawing new ones. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/random.h"
#include "base/status.h"
#include "data/restore.h"
#include "generative/trials.h"

size_t pla_model_row_values(const pla_model *model) {
    return pla_transform_row_values(model->transform);
}

static pla_status need_generative(const pla_model *model, pla_error *error) {
    return pla_model_is_generative(model)
               ? PLA_OK
               : PLA_FAIL(error, PLA_ERROR_OPTION,
                          "only a generative model draws and completes rows, and this one was not "
                          "trained as such");
}

/* ---- Completing ---- */

typedef struct {
    pla_trials trials;
    const pla_transform *transform;
    const pla_examples *examples;
    const bool *hidden_values; /* [pla_model_row_values], or NULL */
    int32_t *classes;          /* [examples->count] */
} completion;

enum { TOP, BOTTOM, LEFT, RIGHT };
static const char *const halves[] = {"top", "bottom", "left", "right"};

/* [pixels, each]. A middle row or column stays in sight. */
static const bool *mark_half(pla_shape picture, size_t half, size_t each, pla_arena *memory) {
    bool *hidden = pla_arena_array(memory, (size_t)pla_positions(picture), each);
    for (int pixel = 0; hidden && pixel < pla_positions(picture); pixel++) {
        int size = half <= BOTTOM ? picture.height : picture.width;
        int place = half <= BOTTOM ? pixel / picture.width : pixel % picture.width;
        int from_edge = half == TOP || half == LEFT ? place : size - 1 - place;
        memset(hidden + (size_t)pixel * each, from_edge < size / 2, each);
    }
    return hidden;
}

static pla_status hide(completion *job, const char *name, pla_error *error) {
    size_t half;
    PLA_TRY(pla_find_name("half", name, halves, PLA_COUNT(halves), sizeof *halves, &half, error));
    pla_shape picture = pla_transform_input_shape(job->transform);
    if (picture.kind != PLA_IMAGE)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "only pictures have a %s half, and the model was trained on columns", name);
    size_t channels = pla_transform_row_values(job->transform) / (size_t)pla_positions(picture);
    job->trials.hidden = mark_half(picture, half, (size_t)picture.channels, &job->trials.memory);
    job->hidden_values = mark_half(picture, half, channels, &job->trials.memory);
    return job->trials.hidden && job->hidden_values ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

static void take_lowest(void *context, size_t example, double *energies) {
    completion *job = context;
    job->classes[example] = (int32_t)pla_lowest(energies, job->trials.classes);
}

static pla_status find_classes(completion *job, pla_error *error) {
    const pla_examples *examples = job->examples;
    uint32_t *unknown = pla_arena_array(&job->trials.memory, examples->count, sizeof *unknown);
    job->classes = pla_arena_array(&job->trials.memory, examples->count, sizeof *job->classes);
    if (!unknown || !job->classes)
        return PLA_OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; job->trials.classes > 1 && i < examples->count; i++) {
        job->classes[i] = pla_example_label(examples, i);
        if (examples->targets.values && job->classes[i] == PLA_UNKNOWN_LABEL)
            return PLA_FAIL(error, PLA_ERROR_DATA,
                            "row %zu has a label that is not among the model's classes", i + 1);
        if (job->classes[i] < 0)
            unknown[count++] = (uint32_t)i;
    }
    return pla_try_classes(&job->trials, unknown, count, take_lowest, job, error);
}

static pla_status fill_gaps(completion *job, double *values, pla_error *error) {
    pla_trials *trials = &job->trials;
    size_t rows = job->examples->count, width = pla_transform_row_values(job->transform);
    double *settled = pla_arena_array(&trials->memory, width, sizeof *settled);
    if (!settled)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t done = 0; done < rows; done += trials->room) {
        size_t count = rows - done < trials->room ? rows - done : trials->room;
        for (size_t i = 0; i < count; i++)
            trials->list[i] = (pla_trial){done + i, job->classes[done + i]};
        PLA_TRY(pla_trials_run(trials, count, true, error));
        for (size_t i = 0; i < count; i++, values += width) {
            pla_restore_row(job->transform, trials->rows + i * trials->units, settled);
            for (size_t v = 0; v < width; v++)
                if (isnan(values[v]) || (job->hidden_values && job->hidden_values[v]))
                    values[v] = settled[v];
        }
    }
    return PLA_OK;
}

static pla_status complete(completion *job, const pla_data *data, const char *half, double *values,
                           pla_error *error) {
    if (half)
        PLA_TRY(hide(job, half, error));
    PLA_TRY(pla_read_values(job->transform, data, values, error));
    PLA_TRY(find_classes(job, error));
    return fill_gaps(job, values, error);
}

pla_status pla_complete(pla_settler *settler, const pla_data *data,
                        const pla_complete_options *options, double *values, int32_t *classes,
                        pla_remarks *remarks, pla_error *error) {
    const pla_model *model = settler->model;
    pla_complete_options wanted = options ? *options : (pla_complete_options){0};
    PLA_TRY(need_generative(model, error));
    if (wanted.given_labels && !pla_model_has_labels(model))
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "the model was trained without labels, and so cannot take any");
    pla_examples examples;
    pla_apply_options reading = {wanted.given_labels, .keeps_unlabelled = true,
                                 .keeps_weightless = true, .keeps_gaps = true};
    PLA_TRY(pla_transform_apply_with(model->transform, data, &reading, &examples, error));
    completion job = {.transform = model->transform, .examples = &examples};
    pla_status status = pla_trials_start(&job.trials, settler, &examples,
                                         examples.count * settler->units[0], error);
    if (status == PLA_OK)
        status = complete(&job, data, wanted.hide, values, error);
    if (status == PLA_OK && classes)
        memcpy(classes, job.classes, examples.count * sizeof *classes);
    if (remarks)
        *remarks = examples.remarks;
    pla_arena_free(&job.trials.memory);
    pla_examples_free(&examples);
    return status;
}

/* ---- Drawing ---- */

/* With the labels alone clamped the net is at rest in its forward pass, so the causes are then at
 * the mean of their prior. `causes` is [room, units of layer 1]. */
static pla_status draw_some(pla_trials *trials, size_t first, size_t count,
                            const pla_draw_options *options, float *causes, pla_error *error) {
    pla_settler *settler = trials->settler;
    pla_layer_values *layers = trials->layers;
    layers[0].given = trials->labels;
    layers[settler->layers - 1].settled = trials->rows;
    if (options->spread == 0)
        return pla_settler_run(settler, count, layers, NULL, error);
    layers[1] = (pla_layer_values){.settled = causes};
    PLA_TRY(pla_settler_run(settler, count, layers, NULL, error));
    double deviation = options->spread * sqrt(settler->variances[1]);
    for (size_t i = 0, units = settler->units[1]; i < count; i++) {
        pla_random stream =
            pla_random_stream(options->seed, PLA_RANDOM_CHANCE, (uint32_t)(first + i));
        for (float *cause = causes + i * units; cause < causes + (i + 1) * units; cause++)
            *cause += (float)(deviation * pla_random_normal(&stream));
    }
    layers[1] = (pla_layer_values){causes, settler->layers == 2 ? trials->rows : NULL};
    return pla_settler_run(settler, count, layers, NULL, error);
}

static pla_status draw(pla_trials *trials, const int32_t *classes, size_t rows,
                       const pla_draw_options *options, double *values, pla_error *error) {
    const pla_transform *transform = trials->settler->model->transform;
    float *causes =
        pla_arena_array(&trials->memory, trials->room, trials->settler->units[1] * sizeof(float));
    if (!causes)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t done = 0; done < rows; done += trials->room) {
        size_t count = rows - done < trials->room ? rows - done : trials->room;
        memset(trials->labels, 0, count * trials->classes * sizeof(float));
        for (size_t i = 0; i < count; i++)
            trials->labels[i * trials->classes + (size_t)classes[done + i]] = 1;
        PLA_TRY(draw_some(trials, done, count, options, causes, error));
        for (size_t i = 0; i < count; i++, values += pla_transform_row_values(transform))
            pla_restore_row(transform, trials->rows + i * trials->units, values);
    }
    return PLA_OK;
}

pla_status pla_draw(pla_settler *settler, const int32_t *classes, size_t rows,
                    const pla_draw_options *options, double *values, pla_error *error) {
    pla_draw_options wanted = options ? *options : (pla_draw_options){0};
    PLA_TRY(need_generative(settler->model, error));
    if (!(wanted.spread >= 0 && wanted.spread <= 1e6))
        return PLA_FAIL(error, PLA_ERROR_OPTION, "spread must be from 0 to 1e6, not %g",
                        wanted.spread);
    for (size_t i = 0; i < rows; i++)
        if (classes[i] < 0 || (size_t)classes[i] >= settler->units[0])
            return PLA_FAIL(error, PLA_ERROR_OPTION, "the model has no class number %d",
                            (int)classes[i]);
    pla_trials trials;
    pla_status status = pla_trials_start(&trials, settler, NULL, rows, error);
    if (status == PLA_OK)
        status = draw(&trials, classes, rows, &wanted, values, error);
    pla_arena_free(&trials.memory);
    return status;
}
