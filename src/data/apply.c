/* Applying a transform. An array that the gather kernel can scale by itself is borrowed as it is;
 * anything else is encoded into floats here. */
#include <float.h>
#include <math.h>

#include "base/status.h"
#include "data/bands.h"
#include "data/steps.h"
#include "data/windows.h"

enum { DENSITY_ROWS = 64, RECENT_LABEL_BITS = 8 };

/* The inputs or the targets, on their way from the data set to a source. */
typedef struct {
    pla_features features;
    const pla_data *data; /* the data set, or `of_steps` */
    const pla_array *array;
    size_t *places;     /* [features]: each one's column in `array`; NULL if they are in order */
    size_t steps, room; /* the rows of `array` in an example, and the steps it gets in the source */
    pla_source *source;
    pla_data of_steps;
    bool keeps_gaps;
} side;

typedef struct {
    const pla_transform *transform;
    const pla_data *data;
    const pla_apply_options *options;
    pla_examples *examples;
    uint32_t *rows;  /* [examples->count] */
    int32_t *labels; /* [the rows of the targets' array], if classes are wanted */
    bool packed;     /* example i lies in row i of the sources, not in its row of the data set */
    pla_error *error;
} encoding;

static pla_column column_of(const side *part, size_t feature) {
    return (pla_column){part->data, part->array, part->places ? part->places[feature] : feature};
}

/* The row of `array` in which a row of the data set starts. */
static size_t start_of(const encoding *job, const side *part, size_t row) {
    return part->data == job->data ? row : pla_first_step(part->data, row);
}

/* The rows of `array` that hold something, from there on. */
static size_t length_of(const encoding *job, const side *part, size_t row) {
    return part->data != job->data && job->data->starts ? pla_row_length(job->data, row)
                                                        : part->steps;
}

static size_t source_rows(const encoding *job) {
    return job->packed ? job->examples->count : job->data->inputs.rows;
}

static size_t slot_of(const encoding *job, size_t example) {
    return job->packed ? example : job->rows[example];
}

static pla_status allocate(encoding *job, size_t count, size_t size, void **items) {
    *items = pla_arena_array(&job->examples->memory, count, size);
    return *items ? PLA_OK : PLA_OUT_OF_MEMORY(job->error);
}

/* ---- Choosing rows ---- */

/* The inverted bits of a stored cell, and its label. A key of 0 is an empty place. */
typedef struct {
    uint64_t key;
    int32_t label;
} recent_label;

/* Equal cells are looked up only once. */
static int32_t find_label(const side *targets, size_t row, recent_label *recent) {
    pla_column column = column_of(targets, 0);
    double cell = pla_stored_cell(column, row);
    uint64_t key;
    memcpy(&key, &cell, sizeof key);
    key = ~key;
    recent_label *seen = &recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_LABEL_BITS)];
    bool rounded = fabs(cell) >= 0x1p53; /* and so it may stand for several integers */
    if (seen->key != key || !key || rounded) {
        seen->key = key;
        if (!pla_find_cell_level(&targets->features.items->levels, column, row, &seen->label))
            seen->label = PLA_NO_LABEL;
    }
    return seen->label;
}

/* Gives each row, or each of its steps, its class or PLA_NO_LABEL. */
static pla_status find_labels(encoding *job, const side *targets) {
    void *memory;
    PLA_TRY(allocate(job, targets->array->rows, sizeof *job->labels, &memory));
    job->labels = memory;
    recent_label recent[1 << RECENT_LABEL_BITS] = {{0}};
    for (size_t i = 0; i < job->data->count; i++) {
        size_t row = job->data->rows[i], first = start_of(job, targets, row);
        for (size_t at = first; at < first + length_of(job, targets, row); at++)
            job->labels[at] = find_label(targets, at, recent);
    }
    return PLA_OK;
}

static pla_status has_target(const encoding *job, const side *targets, size_t row, bool *present) {
    *present = !job->labels || job->labels[row] != PLA_NO_LABEL;
    for (size_t t = 0; !job->labels && t < targets->features.count && *present; t++) {
        double number;
        PLA_TRY(pla_cell_number(column_of(targets, t), row, &number, job->error));
        *present = !isnan(number);
    }
    return PLA_OK;
}

/* The loss passes over the padding alone, so a sequence needs a target at each of its steps. */
static pla_status has_targets(const encoding *job, const side *targets, size_t row, bool *present) {
    if (targets->data == job->data)
        return has_target(job, targets, row, present);
    size_t length = length_of(job, targets, row), found = 0, gap = 0;
    for (size_t first = start_of(job, targets, row), at = first; at < first + length; at++) {
        PLA_TRY(has_target(job, targets, at, present));
        found += *present;
        gap = *present ? gap : at;
    }
    *present = found > 0;
    if (found == 0 || found == length)
        return PLA_OK;
    return pla_cell_error(column_of(targets, 0), gap,
                          "is missing, but a sequence needs a target at every step or at none",
                          job->error);
}

static pla_status choose_rows(encoding *job, const side *targets) {
    const pla_data *data = job->data;
    pla_examples *examples = job->examples;
    void *rows;
    PLA_TRY(allocate(job, data->count, sizeof *job->rows, &rows));
    examples->rows = job->rows = rows;
    for (size_t i = 0; i < data->count; i++) {
        bool present;
        if (job->options->with_targets && !job->options->keeps_weightless &&
            pla_row_weight(data, data->rows[i]) == 0)
            continue;
        PLA_TRY(has_targets(job, targets, data->rows[i], &present));
        if (present || job->options->keeps_unlabelled)
            job->rows[examples->count++] = data->rows[i];
        else
            examples->remarks.rows_without_target++;
    }
    if (targets->array && examples->count == 0)
        return PLA_FAIL(job->error, PLA_ERROR_DATA, "%s: no row has a value for the target \"%s\"",
                        data->origin, targets->features.items->name);
    return PLA_OK;
}

static pla_status gather_weights(encoding *job) {
    void *memory;
    PLA_TRY(allocate(job, job->examples->count, sizeof(double), &memory));
    double *weights = memory;
    for (size_t i = 0; i < job->examples->count; i++)
        weights[i] = job->data->weights[job->rows[i]];
    job->examples->weights = weights;
    return PLA_OK;
}

/* ---- Borrowing ---- */

static bool fits_float(double value) {
    return fabs(value) <= FLT_MAX;
}

/* Whether each column becomes one input by arithmetic that floats can do, on any byte at least. */
static bool is_plain(const side *part) {
    pla_type type = part->array->type;
    if ((type != PLA_UINT8 && type != PLA_FLOAT32) || part->array->columns != part->features.count)
        return false;
    for (size_t i = 0; i < part->features.count; i++) {
        const pla_feature *feature = &part->features.items[i];
        double reach = fabs(feature->offset) + UINT8_MAX;
        if (feature->kind != PLA_FEATURE_NUMBER || feature->missing_flag || !fits_float(reach) ||
            !fits_float(2 * reach * feature->scale))
            return false;
    }
    return true;
}

static bool scales_finitely(const float *values, const float *offset, const float *scale,
                            size_t count) {
    int unfit = 0;
    for (size_t c = 0; c < count; c++)
        unfit |= !(fabsf((values[c] - offset[c]) * scale[c]) <= FLT_MAX);
    return !unfit;
}

/* If one source is borrowed, the others need a row for each of the data set's. */
static bool is_costly_to_borrow(const encoding *job) {
    const pla_data *data = job->data;
    return job->examples->places ||
           (data->starts && pla_padding_wastes(data->inputs.rows, (size_t)data->shape.width,
                                               data->starts[data->inputs.rows]));
}

/* Points the source at the array, if it can. */
static pla_status try_to_borrow(encoding *job, const side *part) {
    bool padded = part->data != job->data && job->examples->shape.ragged;
    if (!part->array || padded || part->data->row_starts || part->room != part->steps ||
        is_costly_to_borrow(job) || !is_plain(part))
        return PLA_OK;
    const pla_array *array = part->array;
    size_t columns = array->columns * part->steps;
    void *memory;
    PLA_TRY(allocate(job, 2 * columns, sizeof(float), &memory));
    float *offset = memory, *scale = offset + columns;
    bool identity = true, floats = array->type == PLA_FLOAT32;
    for (size_t c = 0; c < columns; c++) {
        offset[c] = (float)part->features.items[c % array->columns].offset;
        scale[c] = (float)part->features.items[c % array->columns].scale;
        identity &= offset[c] == 0 && scale[c] == 1;
    }
    for (size_t i = 0; floats && i < job->examples->count; i++)
        if (!scales_finitely((const float *)array->values + job->rows[i] * columns, offset, scale,
                             columns))
            return PLA_OK;
    *part->source = (pla_source){floats ? PLA_SOURCE_FLOATS : PLA_SOURCE_BYTES,
                                 array->values,
                                 array->rows / part->steps,
                                 columns,
                                 identity ? NULL : offset,
                                 .scale = identity ? NULL : scale};
    job->packed = false;
    return PLA_OK;
}

/* ---- Encoding ---- */

static pla_status encode_number(const pla_feature *feature, pla_column column, size_t row,
                                bool keeps_gaps, float *out, pla_error *error) {
    double value = pla_cell(column, row);
    if (!isfinite(value)) {
        PLA_TRY(pla_cell_number(column, row, &value, error));
        if (keeps_gaps) {
            *out = NAN;
            return PLA_OK;
        }
        value = feature->fill;
        if (feature->missing_flag)
            out[1] = 1;
    }
    value = (value - feature->offset) * feature->scale;
    if (!fits_float(value))
        return pla_cell_error(column, row, "is too large for a 32-bit float, once scaled", error);
    *out = (float)value;
    return PLA_OK;
}

/* `out` starts as zeros. */
static pla_status encode_row(const side *part, size_t row, float *out, pla_remarks *remarks,
                             pla_error *error) {
    for (size_t i = 0; i < part->features.count; i++) {
        const pla_feature *feature = &part->features.items[i];
        pla_column column = column_of(part, i);
        int32_t level = -1;
        if (feature->kind == PLA_FEATURE_NUMBER) {
            PLA_TRY(encode_number(feature, column, row, part->keeps_gaps, out, error));
        } else if (feature->kind == PLA_FEATURE_CATEGORY &&
                   pla_find_cell_level(&feature->levels, column, row, &level)) {
            if (level >= 0)
                out[level] = 1;
            else
                remarks->unseen_categories++;
        }
        for (size_t unit = 0; part->keeps_gaps && level < 0 && unit < feature->levels.count; unit++)
            out[unit] = NAN;
        out += pla_feature_width(feature);
    }
    return PLA_OK;
}

/* Fills the source, unless it was borrowed. */
static pla_status encode(encoding *job, const side *part) {
    if (!part->array || part->source->values)
        return PLA_OK;
    size_t width = pla_features_width(part->features), columns = part->room * width;
    void *values;
    PLA_TRY(allocate(job, source_rows(job), columns * sizeof(float), &values));
    *part->source = (pla_source){PLA_SOURCE_FLOATS, values, source_rows(job), .columns = columns};
    for (size_t i = 0; i < job->examples->count; i++) {
        size_t row = job->rows[i], length = length_of(job, part, row);
        float *out = (float *)values + slot_of(job, i) * columns;
        for (size_t step = 0; step < length; step++)
            PLA_TRY(encode_row(part, start_of(job, part, row) + step, out + step * width,
                               &job->examples->remarks, job->error));
    }
    return PLA_OK;
}

/* Makes the source one of labels, all negative so far. */
static pla_status start_labels(encoding *job, const side *part, size_t classes, int32_t **labels) {
    void *memory;
    PLA_TRY(allocate(job, source_rows(job), part->room * sizeof **labels, &memory));
    *labels = memset(memory, -1, source_rows(job) * part->room * sizeof **labels);
    *part->source =
        (pla_source){PLA_SOURCE_LABELS, memory, source_rows(job), classes, .steps = part->room};
    return PLA_OK;
}

static pla_status place_labels(encoding *job, const side *targets) {
    int32_t *labels;
    PLA_TRY(start_labels(job, targets, pla_features_width(targets->features), &labels));
    for (size_t i = 0; i < job->examples->count; i++)
        memcpy(labels + slot_of(job, i) * targets->room,
               job->labels + start_of(job, targets, job->rows[i]),
               length_of(job, targets, job->rows[i]) * sizeof *labels);
    return PLA_OK;
}

static pla_status place_symbols(encoding *job, const side *inputs) {
    const pla_data *data = job->data;
    const pla_alphabet *alphabet = &job->transform->alphabet;
    int32_t *labels;
    PLA_TRY(start_labels(job, inputs, alphabet->count, &labels));
    for (size_t i = 0; i < job->examples->count; i++) {
        int32_t *out = labels + slot_of(job, i) * inputs->room;
        for (size_t at = data->starts[job->rows[i]]; at < data->starts[job->rows[i] + 1]; at++) {
            *out = pla_alphabet_find(alphabet, data->codes[at]);
            job->examples->remarks.unseen_symbols += *out++ < 0;
        }
    }
    return PLA_OK;
}

static size_t steps_in(const encoding *job, const side *inputs, size_t example) {
    return job->data->starts ? pla_row_length(job->data, job->rows[example]) : inputs->steps;
}

static pla_status place_lengths(encoding *job, const side *inputs) {
    void *lengths;
    PLA_TRY(allocate(job, source_rows(job), sizeof(float), &lengths));
    for (size_t i = 0; i < job->examples->count; i++)
        ((float *)lengths)[slot_of(job, i)] = (float)steps_in(job, inputs, i);
    job->examples->lengths =
        (pla_source){PLA_SOURCE_FLOATS, lengths, source_rows(job), .columns = 1};
    return PLA_OK;
}

static double sample_density(const pla_examples *examples) {
    const pla_source *source = &examples->inputs;
    if (source->type == PLA_SOURCE_LABELS)
        return 1 / (double)source->columns;
    size_t sampled = examples->count < DENSITY_ROWS ? examples->count : DENSITY_ROWS, nonzero = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t row = examples->rows[i * examples->count / sampled];
        for (size_t c = 0; c < source->columns; c++)
            nonzero += pla_source_value(source, row, c) != 0;
    }
    return (double)nonzero / (double)(sampled * source->columns);
}

/* ---- The whole ---- */

static void take_steps(const encoding *job, pla_side which, size_t steps, side *part) {
    part->of_steps = pla_steps_of(job->data, which, steps);
    part->data = &part->of_steps;
    part->array = which == PLA_INPUT_SIDE ? &part->of_steps.inputs : &part->of_steps.targets;
    part->steps = part->room = steps;
    part->places = NULL;
}

static pla_status find_inputs(encoding *job, side *inputs) {
    const pla_transform *transform = job->transform;
    const pla_data *data = job->data;
    job->examples->shape = pla_transform_input_shape(transform);
    /* Pictures are columns too, to a model that was trained on them flattened. */
    if (transform->form == PLA_FORM_COLUMNS && !data->codes && !data->shape.ragged &&
        !pla_has_planes(data->form))
        return pla_match_inputs(transform, data, inputs->places, job->error);
    pla_shape shape;
    PLA_TRY(pla_match_shape(transform, data, &shape, job->error));
    take_steps(job, PLA_INPUT_SIDE, (size_t)pla_positions(shape), inputs);
    if (data->codes)
        inputs->array = NULL;
    return PLA_OK;
}

static pla_status match_step_targets(encoding *job, size_t steps, side *targets) {
    const pla_data *data = job->data;
    if (job->transform->form == PLA_FORM_TEXT)
        return PLA_FAIL(job->error, PLA_ERROR_DATA,
                        "%s has several texts, but the model learns from one", data->origin);
    if (data->targets.columns != steps * targets->features.count)
        return PLA_FAIL(job->error, PLA_ERROR_DATA,
                        "%s has %zu targets in a row, but the model has %zu at each of %zu steps",
                        data->origin, data->targets.columns, targets->features.count, steps);
    take_steps(job, PLA_TARGET_SIDE, steps, targets);
    return PLA_OK;
}

static pla_status find_targets(encoding *job, size_t steps, side *targets) {
    const pla_transform *transform = job->transform;
    targets->features = transform->targets;
    PLA_TRY(transform->step_targets ? match_step_targets(job, steps, targets)
                                    : pla_match_targets(transform, job->data, &targets->array,
                                                        targets->places, job->error));
    return pla_transform_task(transform) == PLA_TASK_CLASSES ? find_labels(job, targets) : PLA_OK;
}

static size_t round_up(size_t count, size_t grain) {
    return grain ? (count + grain - 1) / grain * grain : count;
}

/* Sequences get the steps of the longest that was chosen, in whole windows if they are to be cut.
 */
static pla_status make_room(encoding *job, side *inputs, side *targets) {
    pla_examples *examples = job->examples;
    size_t shortest = SIZE_MAX, longest = 1, window = job->options->window,
           grain = job->options->grain;
    for (size_t i = 0; i < examples->count; i++) {
        size_t steps = steps_in(job, inputs, i);
        shortest = steps < shortest ? steps : shortest;
        longest = steps > longest ? steps : longest;
    }
    bool cut = window && window < longest;
    examples->shape.ragged |=
        shortest < longest || grain || examples->places || (cut && longest % window);
    if (examples->places || (job->options->grain_may_go && pla_padding_wastes(1, grain, longest)))
        grain = job->options->band_grain;
    size_t room = round_up(longest, cut ? window : grain);
    if (room * (size_t)job->transform->shape.channels > 2 * PLA_MOST_COLUMNS)
        return PLA_FAIL(job->error, PLA_ERROR_DATA, "%s: %zu steps are too many", job->data->origin,
                        room);
    examples->shape.width = (int)room;
    examples->windows = cut ? room / window : 1;
    inputs->room = room;
    if (targets->data != job->data)
        targets->room = room;
    return PLA_OK;
}

static pla_status fill_sources(encoding *job, const side *inputs, const side *targets) {
    PLA_TRY(try_to_borrow(job, inputs));
    PLA_TRY(try_to_borrow(job, targets));
    if (job->labels)
        PLA_TRY(place_labels(job, targets));
    if (job->data->codes)
        PLA_TRY(place_symbols(job, inputs));
    if (job->examples->shape.ragged)
        PLA_TRY(place_lengths(job, inputs));
    PLA_TRY(encode(job, inputs));
    return encode(job, targets);
}

/* Without labels, every row is of class 0. */
static pla_status turn_round(encoding *job) {
    pla_examples *examples = job->examples;
    size_t classes = pla_transform_outputs(job->transform);
    examples->generative = true;
    examples->shape = pla_flat_shape((int)classes);
    examples->density = 1 / (double)classes;
    if (pla_transform_has_targets(job->transform))
        return PLA_OK;
    void *zeros;
    PLA_TRY(allocate(job, source_rows(job), sizeof(int32_t), &zeros));
    examples->targets = (pla_source){PLA_SOURCE_LABELS, zeros, source_rows(job), 1, .steps = 1};
    return PLA_OK;
}

static pla_status fill_examples(encoding *job, side inputs, side targets) {
    pla_examples *examples = job->examples;
    inputs.source = &examples->inputs;
    targets.source = &examples->targets;
    if (examples->shape.kind == PLA_SEQUENCE)
        PLA_TRY(make_room(job, &inputs, &targets));
    PLA_TRY(fill_sources(job, &inputs, &targets));
    for (size_t i = 0; job->packed && i < examples->count; i++)
        job->rows[i] = (uint32_t)i;
    if (job->transform->generative)
        return turn_round(job);
    examples->density = sample_density(examples);
    return examples->windows > 1 ? pla_cut_windows(examples, job->options->window, job->error)
                                 : PLA_OK;
}

/* Makes the job's examples those `size` of `all` that are in that band. */
static pla_status choose_band(encoding *job, const pla_examples *all, size_t band, size_t size) {
    pla_examples *own = job->examples;
    *own = (pla_examples){.remarks = own->remarks,
                          .shape = all->shape,
                          .windows = 1,
                          .step_targets = all->step_targets,
                          .memory = own->memory};
    pla_example_place *places = pla_arena_array(&own->memory, size, sizeof *places);
    own->rows = job->rows = pla_arena_array(&own->memory, size, sizeof *job->rows);
    if (!places || !job->rows)
        return PLA_OUT_OF_MEMORY(job->error);
    own->places = places;
    for (size_t i = 0, answer = 0; i < all->count; i++) {
        size_t length = pla_row_length(job->data, all->rows[i]);
        if (pla_band_of(length, job->options->band_grain) == band) {
            places[own->count] = (pla_example_place){i, answer};
            job->rows[own->count++] = all->rows[i];
        }
        answer += all->step_targets ? length : 1;
    }
    return all->weights ? gather_weights(job) : PLA_OK;
}

static pla_status fill_bands(encoding *job, const size_t sizes[PLA_MOST_BANDS], side inputs,
                             side targets) {
    pla_examples *first = job->examples, all = *first;
    size_t fullest = 0;
    for (size_t band = 1; band < PLA_MOST_BANDS; band++)
        fullest = sizes[band] > sizes[fullest] ? band : fullest;
    PLA_TRY(choose_band(job, &all, fullest, sizes[fullest]));
    PLA_TRY(fill_examples(job, inputs, targets));
    for (size_t band = 0; band < PLA_MOST_BANDS; band++) {
        if (band == fullest || sizes[band] == 0)
            continue;
        pla_examples *own = job->examples->next = pla_arena_array(&first->memory, 1, sizeof *own);
        if (!own)
            return PLA_OUT_OF_MEMORY(job->error);
        job->examples = own;
        PLA_TRY(choose_band(job, &all, band, sizes[band]));
        PLA_TRY(fill_examples(job, inputs, targets));
        first->remarks.unseen_symbols += own->remarks.unseen_symbols;
    }
    return PLA_OK;
}

static pla_status apply(encoding *job) {
    const pla_transform *transform = job->transform;
    const pla_data *data = job->data;
    pla_examples *examples = job->examples;
    if (data->form == PLA_FORM_TEXT && transform->form == PLA_FORM_TEXT)
        return pla_cut_text(transform, data, job->options, examples, job->error);
    void *places;
    PLA_TRY(
        allocate(job, transform->inputs.count + transform->targets.count, sizeof(size_t), &places));
    side inputs = {transform->inputs,
                   data,
                   &data->inputs,
                   places,
                   1,
                   1,
                   .source = &examples->inputs,
                   .keeps_gaps = job->options->keeps_gaps};
    side targets = {
        {0}, data, NULL, inputs.places + inputs.features.count, 1, 1, .source = &examples->targets};
    PLA_TRY(find_inputs(job, &inputs));
    if (job->options->with_targets && pla_transform_has_targets(transform))
        PLA_TRY(find_targets(job, inputs.steps, &targets));
    PLA_TRY(choose_rows(job, &targets));
    if (job->options->with_targets && data->weights)
        PLA_TRY(gather_weights(job));
    size_t sizes[PLA_MOST_BANDS];
    if (examples->shape.kind == PLA_SEQUENCE && data->starts && job->options->band_grain &&
        pla_count_bands(data, job->rows, examples->count, job->options->band_grain, sizes))
        return fill_bands(job, sizes, inputs, targets);
    return fill_examples(job, inputs, targets);
}

/* A table may stand for pictures, with a column for each of their numbers. */
static pla_status apply_to_pixel_columns(encoding *job) {
    const pla_transform *pictures = job->transform;
    pla_transform flat = *pictures;
    flat.form = PLA_FORM_COLUMNS;
    flat.inputs.count *= (size_t)pla_positions(pictures->shape);
    void *features;
    PLA_TRY(allocate(job, flat.inputs.count, sizeof(pla_feature), &features));
    flat.inputs.items = features;
    for (size_t i = 0; i < flat.inputs.count; i++)
        flat.inputs.items[i] = pictures->inputs.items[i % pictures->inputs.count];
    encoding as_columns = *job;
    as_columns.transform = &flat;
    PLA_TRY(apply(&as_columns));
    job->examples->shape = pla_transform_input_shape(pictures);
    return PLA_OK;
}

pla_status pla_transform_apply_with(const pla_transform *transform, const pla_data *data,
                                    const pla_apply_options *options, pla_examples *examples,
                                    pla_error *error) {
    *examples = (pla_examples){.windows = 1, .step_targets = transform->step_targets};
    encoding job = {transform, data, options, examples, .packed = true, .error = error};
    bool pixels = transform->form == PLA_FORM_PICTURES && pla_is_table(data) && !data->codes;
    pla_status status = pixels ? apply_to_pixel_columns(&job) : apply(&job);
    if (status != PLA_OK)
        pla_examples_free(examples);
    return status;
}

pla_status pla_transform_step(const pla_transform *transform, const double *values, void *encoded,
                              pla_remarks *remarks, pla_error *error) {
    pla_data step = {.inputs = {values, PLA_FLOAT64, 1, (size_t)transform->shape.channels},
                     .origin = "the step"};
    if (!transform->shape.symbols)
        return encode_row(&(side){transform->inputs, &step, .array = &step.inputs}, 0, encoded,
                          remarks, error);
    int32_t code, *label = encoded;
    PLA_TRY(pla_cell_symbol((pla_column){&step, &step.inputs, 0}, 0, &code, error));
    *label = pla_alphabet_find(&transform->alphabet, code);
    remarks->unseen_symbols += *label < 0;
    return PLA_OK;
}

void pla_examples_free(pla_examples *examples) {
    if (!examples)
        return;
    for (pla_examples *band = examples->next; band; band = band->next)
        pla_arena_free(&band->memory);
    pla_arena_free(&examples->memory);
    *examples = (pla_examples){0};
}
