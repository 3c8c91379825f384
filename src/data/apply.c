/* Applying a transform. An array that the gather kernel can scale by itself is borrowed as it is;
 * anything else is encoded into floats here. */
#include <float.h>
#include <math.h>

#include "base/status.h"
#include "data/feature.h"

enum { DENSITY_ROWS = 64, RECENT_LABEL_BITS = 8, NO_LABEL = -2 };

/* The inputs or the targets, on their way from the data set to a source. */
typedef struct {
    pla_features features;
    const pla_array *array;
    size_t *places; /* [features]: each one's column in `array` */
    pla_source *source;
} side;

typedef struct {
    const pla_data *data;
    pla_examples *examples;
    uint32_t *rows;  /* [examples->count] */
    int32_t *labels; /* [the arrays' rows], if classes are wanted */
    bool packed;     /* example i lies in row i of the sources, not in its row of the data set */
    pla_error *error;
} encoding;

static pla_column column_of(const encoding *job, const side *part, size_t feature) {
    return (pla_column){job->data, part->array, part->places[feature]};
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

/* Gives each row its class, or NO_LABEL. Equal cells are looked up only once. */
static pla_status find_labels(encoding *job, const side *targets) {
    void *memory;
    PLA_TRY(allocate(job, targets->array->rows, sizeof *job->labels, &memory));
    int32_t *labels = job->labels = memory;
    recent_label recent[1 << RECENT_LABEL_BITS] = {{0}};
    pla_column column = column_of(job, targets, 0);
    for (size_t i = 0; i < job->data->count; i++) {
        size_t row = job->data->rows[i];
        double cell = pla_stored_cell(column, row);
        uint64_t key;
        memcpy(&key, &cell, sizeof key);
        key = ~key;
        recent_label *seen =
            &recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_LABEL_BITS)];
        bool rounded = fabs(cell) >= 0x1p53; /* and so it may stand for several integers */
        if (seen->key != key || !key || rounded) {
            seen->key = key;
            if (!pla_find_cell_level(&targets->features.items->levels, column, row, &seen->label))
                seen->label = NO_LABEL;
        }
        labels[row] = seen->label;
    }
    return PLA_OK;
}

static pla_status has_target(const encoding *job, const side *targets, size_t row, bool *present) {
    *present = !job->labels || job->labels[row] != NO_LABEL;
    for (size_t t = 0; !job->labels && t < targets->features.count && *present; t++) {
        double number;
        PLA_TRY(pla_cell_number(column_of(job, targets, t), row, &number, job->error));
        *present = !isnan(number);
    }
    return PLA_OK;
}

static pla_status choose_rows(encoding *job, const side *targets) {
    const pla_data *data = job->data;
    pla_examples *examples = job->examples;
    void *rows;
    PLA_TRY(allocate(job, data->count, sizeof *job->rows, &rows));
    examples->rows = job->rows = rows;
    for (size_t i = 0; i < data->count; i++) {
        bool present;
        if (targets->array && pla_row_weight(data, data->rows[i]) == 0)
            continue;
        PLA_TRY(has_target(job, targets, data->rows[i], &present));
        if (present)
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

/* Points the source at the array, if it can. */
static pla_status try_to_borrow(encoding *job, const side *part) {
    if (!part->array || !is_plain(part))
        return PLA_OK;
    const pla_array *array = part->array;
    size_t columns = array->columns;
    void *memory;
    PLA_TRY(allocate(job, 2 * columns, sizeof(float), &memory));
    float *offset = memory, *scale = offset + columns;
    bool identity = true, floats = array->type == PLA_FLOAT32;
    for (size_t c = 0; c < columns; c++) {
        offset[c] = (float)part->features.items[c].offset;
        scale[c] = (float)part->features.items[c].scale;
        identity &= offset[c] == 0 && scale[c] == 1;
    }
    for (size_t i = 0; floats && i < job->examples->count; i++)
        if (!scales_finitely((const float *)array->values + job->rows[i] * columns, offset, scale,
                             columns))
            return PLA_OK;
    *part->source = (pla_source){floats ? PLA_SOURCE_FLOATS : PLA_SOURCE_BYTES,
                                 array->values,
                                 array->rows,
                                 columns,
                                 identity ? NULL : offset,
                                 .scale = identity ? NULL : scale};
    job->packed = false;
    return PLA_OK;
}

/* ---- Encoding ---- */

static pla_status encode_number(const pla_feature *feature, pla_column column, size_t row,
                                float *out, pla_error *error) {
    double value = pla_cell(column, row);
    if (!isfinite(value)) {
        PLA_TRY(pla_cell_number(column, row, &value, error));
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
static pla_status encode_row(encoding *job, const side *part, size_t row, float *out) {
    for (size_t i = 0; i < part->features.count; i++) {
        const pla_feature *feature = &part->features.items[i];
        pla_column column = column_of(job, part, i);
        int32_t level;
        if (feature->kind == PLA_FEATURE_NUMBER) {
            PLA_TRY(encode_number(feature, column, row, out, job->error));
        } else if (feature->kind == PLA_FEATURE_CATEGORY &&
                   pla_find_cell_level(&feature->levels, column, row, &level)) {
            if (level >= 0)
                out[level] = 1;
            else
                job->examples->remarks.unseen_categories++;
        }
        out += pla_feature_width(feature);
    }
    return PLA_OK;
}

/* Fills the source, unless it was borrowed. */
static pla_status encode(encoding *job, const side *part) {
    if (!part->array || part->source->values)
        return PLA_OK;
    size_t count = job->examples->count, rows = job->packed ? count : part->array->rows;
    size_t columns = pla_features_width(part->features);
    void *values;
    PLA_TRY(allocate(job, rows, columns * sizeof(float), &values));
    *part->source = (pla_source){PLA_SOURCE_FLOATS, values, rows, columns, NULL, .scale = NULL};
    for (size_t i = 0; i < count; i++) {
        size_t row = job->rows[i], slot = job->packed ? i : row;
        PLA_TRY(encode_row(job, part, row, (float *)values + slot * columns));
    }
    return PLA_OK;
}

static void place_labels(encoding *job, const side *targets) {
    size_t count = job->examples->count;
    for (size_t i = 0; job->packed && i < count; i++)
        job->labels[i] = job->labels[job->rows[i]];
    *targets->source = (pla_source){.type = PLA_SOURCE_LABELS,
                                    .values = job->labels,
                                    .rows = job->packed ? count : job->data->inputs.rows,
                                    .columns = pla_features_width(targets->features)};
}

static double sample_density(const pla_examples *examples) {
    const pla_source *source = &examples->inputs;
    size_t sampled = examples->count < DENSITY_ROWS ? examples->count : DENSITY_ROWS, nonzero = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t row = examples->rows[i * examples->count / sampled];
        for (size_t c = 0; c < source->columns; c++)
            nonzero += pla_source_value(source, row, c) != 0;
    }
    return (double)nonzero / (double)(sampled * source->columns);
}

/* ---- The whole ---- */

static pla_status find_targets(encoding *job, const pla_transform *transform, side *targets) {
    targets->features = transform->targets;
    PLA_TRY(pla_match_targets(transform, job->data, &targets->array, targets->places, job->error));
    return pla_transform_task(transform) == PLA_TASK_CLASSES ? find_labels(job, targets) : PLA_OK;
}

static pla_status apply(encoding *job, const pla_transform *transform, bool with_targets) {
    pla_examples *examples = job->examples;
    void *places;
    PLA_TRY(
        allocate(job, transform->inputs.count + transform->targets.count, sizeof(size_t), &places));
    side inputs = {transform->inputs, &job->data->inputs, places, &examples->inputs};
    side targets = {.places = inputs.places + inputs.features.count, .source = &examples->targets};
    PLA_TRY(pla_match_inputs(transform, job->data, inputs.places, job->error));
    if (with_targets)
        PLA_TRY(find_targets(job, transform, &targets));
    PLA_TRY(choose_rows(job, &targets));
    if (with_targets && job->data->weights)
        PLA_TRY(gather_weights(job));
    PLA_TRY(try_to_borrow(job, &inputs));
    PLA_TRY(try_to_borrow(job, &targets));
    if (job->labels)
        place_labels(job, &targets);
    PLA_TRY(encode(job, &inputs));
    PLA_TRY(encode(job, &targets));
    for (size_t i = 0; job->packed && i < examples->count; i++)
        job->rows[i] = (uint32_t)i;
    examples->density = sample_density(examples);
    return PLA_OK;
}

pla_status pla_transform_apply(const pla_transform *transform, const pla_data *data,
                               bool with_targets, pla_examples *examples, pla_error *error) {
    *examples = (pla_examples){0};
    encoding job = {.data = data, .examples = examples, .packed = true, .error = error};
    pla_status status = apply(&job, transform, with_targets);
    if (status != PLA_OK)
        pla_examples_free(examples);
    return status;
}

void pla_examples_free(pla_examples *examples) {
    if (!examples)
        return;
    pla_arena_free(&examples->memory);
    *examples = (pla_examples){0};
}
