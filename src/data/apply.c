/* Applying a transform. An array that the gather kernel can scale by itself is borrowed as it is;
 * anything else is encoded into floats here. */
#include <float.h>
#include <math.h>

#include "base/spelling.h"
#include "base/status.h"
#include "data/feature.h"

enum { DENSITY_ROWS = 64 };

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
    uint32_t *rows; /* [examples->count] */
    bool packed;    /* example i lies in row i of the sources, not in its row of the data set */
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

/* The cell's level: -1 for one that training never saw. False if the cell is missing. */
static bool find_level(const pla_feature *feature, pla_column column, size_t row, int32_t *index) {
    pla_level level;
    *index = -1;
    if (!pla_cell_level(column, row, &level))
        return false;
    *index = pla_levels_find(&feature->levels, level);
    return *index >= 0 || !level.text || !pla_is_placeholder(level.text);
}

static pla_status has_target(const encoding *job, const side *targets, size_t row, bool *present) {
    *present = true;
    for (size_t t = 0; t < targets->features.count && *present; t++) {
        const pla_feature *feature = &targets->features.items[t];
        pla_column column = column_of(job, targets, t);
        double number;
        if (feature->kind == PLA_FEATURE_CATEGORY) {
            *present = find_level(feature, column, row, &(int32_t){0});
        } else {
            PLA_TRY(pla_cell_number(column, row, &number, job->error));
            *present = !isnan(number);
        }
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
        PLA_TRY(has_target(job, targets, data->rows[i], &present));
        if (present)
            job->rows[examples->count++] = data->rows[i];
    }
    examples->remarks.rows_without_target = data->count - examples->count;
    if (targets->features.items && examples->count == 0)
        return PLA_FAIL(job->error, PLA_ERROR_DATA, "%s: no row has a value for the target \"%s\"",
                        data->origin, targets->features.items->name);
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
                                 identity ? NULL : scale};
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
                   find_level(feature, column, row, &level)) {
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
static pla_status encode(encoding *job, const side *part, pla_source_type type) {
    if (!part->array || part->source->values)
        return PLA_OK;
    size_t count = job->examples->count, rows = job->packed ? count : part->array->rows;
    size_t columns = pla_features_width(part->features);
    bool labels = type == PLA_SOURCE_LABELS;
    void *values;
    PLA_TRY(allocate(job, rows, labels ? sizeof(int32_t) : columns * sizeof(float), &values));
    *part->source = (pla_source){type, values, rows, columns, NULL, NULL};
    for (size_t i = 0; i < count; i++) {
        size_t row = job->rows[i], slot = job->packed ? i : row;
        if (labels)
            (void)find_level(part->features.items, column_of(job, part, 0), row,
                             (int32_t *)values + slot);
        else
            PLA_TRY(encode_row(job, part, row, (float *)values + slot * columns));
    }
    return PLA_OK;
}

static double sample_density(const pla_examples *examples) {
    const pla_source *source = &examples->inputs;
    size_t sampled = examples->count < DENSITY_ROWS ? examples->count : DENSITY_ROWS, nonzero = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t start = examples->rows[i * examples->count / sampled] * source->columns;
        for (size_t c = 0; c < source->columns; c++) {
            float value = source->type == PLA_SOURCE_BYTES
                              ? (float)((const uint8_t *)source->values)[start + c]
                              : ((const float *)source->values)[start + c];
            nonzero +=
                (source->offset ? (value - source->offset[c]) * source->scale[c] : value) != 0;
        }
    }
    return (double)nonzero / (double)(sampled * source->columns);
}

/* ---- The whole ---- */

static pla_status place_targets(encoding *job, pla_column first, side *targets) {
    const pla_data *data = job->data;
    size_t count = targets->features.count;
    if (!first.array)
        return PLA_FAIL(job->error, PLA_ERROR_DATA, "%s lacks the target \"%s\"", data->origin,
                        targets->features.items->name);
    if (first.array == &data->targets && first.array->columns != count)
        return PLA_FAIL(job->error, PLA_ERROR_DATA,
                        "%s has %zu columns of targets, but the model has %zu", data->origin,
                        first.array->columns, count);
    targets->array = first.array;
    for (size_t t = 0; t < count; t++)
        targets->places[t] = first.index + t;
    return PLA_OK;
}

static pla_status apply(encoding *job, const pla_transform *transform, bool with_targets) {
    pla_examples *examples = job->examples;
    void *places;
    PLA_TRY(
        allocate(job, transform->inputs.count + transform->targets.count, sizeof(size_t), &places));
    side inputs = {transform->inputs, &job->data->inputs, places, &examples->inputs};
    side targets = {.places = inputs.places + inputs.features.count, .source = &examples->targets};
    pla_column first_target;
    PLA_TRY(pla_match_columns(transform, job->data, inputs.places, &first_target, job->error));
    if (with_targets) {
        targets.features = transform->targets;
        PLA_TRY(place_targets(job, first_target, &targets));
    }
    bool classes = pla_transform_task(transform) == PLA_TASK_CLASSES;
    PLA_TRY(choose_rows(job, &targets));
    PLA_TRY(try_to_borrow(job, &inputs));
    PLA_TRY(try_to_borrow(job, &targets));
    PLA_TRY(encode(job, &inputs, PLA_SOURCE_FLOATS));
    PLA_TRY(encode(job, &targets, classes ? PLA_SOURCE_LABELS : PLA_SOURCE_FLOATS));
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
