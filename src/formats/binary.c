#include "formats/binary.h"

#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "data/data.h"

enum { BLOCK_BYTES = 1 << 18 };

/* The narrowest type that holds the file's numbers. */
static pla_type type_for(const pla_layout *layout) {
    if (layout->kind == 'f')
        return layout->size <= 4 ? PLA_FLOAT32 : PLA_FLOAT64;
    if (layout->kind == 'i')
        return layout->size <= 4 ? PLA_INT32 : PLA_INT64;
    return layout->size == 1 ? PLA_UINT8 : layout->size == 2 ? PLA_INT32 : PLA_INT64;
}

static pla_status measure(const char *name, const pla_layout *layout, pla_array *array,
                          pla_error *error) {
    if (layout->axes == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s holds one number, not an array of rows", name);
    size_t rows = layout->shape[0], columns = 1, bytes;
    bool overflow = false;
    for (size_t axis = 1; axis < layout->axes; axis++)
        overflow |= __builtin_mul_overflow(columns, layout->shape[axis], &columns);
    overflow |= __builtin_mul_overflow(rows, columns, &bytes) ||
                __builtin_mul_overflow(bytes, sizeof(long double), &bytes);
    if (overflow || rows > PLA_MOST_ROWS || columns > PLA_MOST_COLUMNS)
        return PLA_FAIL(error, PLA_ERROR_DATA,
                        "%s claims a size beyond the limits of %zu rows and %zu columns", name,
                        PLA_MOST_ROWS, PLA_MOST_COLUMNS);
    if (rows == 0 || columns == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s holds an empty array", name);
    *array = (pla_array){NULL, type_for(layout), rows, columns};
    return PLA_OK;
}

static void make_native(const pla_layout *layout, unsigned char *bytes, size_t count) {
    size_t size = layout->size;
    if (size == 1 || layout->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return;
    for (; count > 0; count--, bytes += size)
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            unsigned char swapped = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = swapped;
        }
}

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                     : ldexpf((float)fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Stores raw[from] in values[to], where the two types differ in size. */
static void convert(const pla_layout *layout, const void *raw, size_t from, void *values,
                    size_t to) {
    if (layout->kind == 'f' && layout->size == 2)
        ((float *)values)[to] = half_to_float(((const uint16_t *)raw)[from]);
    else if (layout->kind == 'f')
        ((double *)values)[to] = (double)((const long double *)raw)[from];
    else if (layout->size == 4)
        ((int64_t *)values)[to] = ((const uint32_t *)raw)[from];
    else if (layout->kind == 'u')
        ((int32_t *)values)[to] = ((const uint16_t *)raw)[from];
    else if (layout->size == 2)
        ((int32_t *)values)[to] = ((const int16_t *)raw)[from];
    else
        ((int32_t *)values)[to] = (int32_t)((const int8_t *)raw)[from];
}

/* Where the number with this row-major index lies in a column-major file. */
static size_t transposed(const pla_layout *layout, size_t index) {
    size_t place = 0;
    for (size_t axis = layout->axes; axis-- > 0; index /= layout->shape[axis])
        place = place * layout->shape[axis] + index % layout->shape[axis];
    return place;
}

/* Replaces the file's numbers by row-major ones of the array's type, unless they are that. */
static pla_status rearrange(const pla_layout *layout, pla_array *array, pla_error *error) {
    size_t count = array->rows * array->columns, size = pla_type_size(array->type);
    if (size == layout->size && !layout->column_major)
        return PLA_OK;
    const char *raw = array->values;
    char *values = malloc(count * size);
    if (!values)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t to = 0; to < count; to++) {
        size_t from = layout->column_major ? transposed(layout, to) : to;
        if (size == layout->size)
            memcpy(values + to * size, raw + from * size, size);
        else
            convert(layout, raw, from, values, to);
    }
    free((void *)raw);
    array->values = values;
    return PLA_OK;
}

/* Unsigned 64-bit numbers become doubles if one is too large to be signed. */
static void settle_unsigned(pla_array *array) {
    size_t count = array->rows * array->columns;
    uint64_t *numbers = (uint64_t *)array->values, all = 0;
    for (size_t i = 0; i < count; i++)
        all |= numbers[i];
    if (all <= INT64_MAX)
        return;
    for (size_t i = 0; i < count; i++)
        memcpy(&numbers[i], &(double){(double)numbers[i]}, sizeof(double));
    array->type = PLA_FLOAT64;
}

static pla_status settle(const pla_layout *layout, pla_array *array, pla_error *error) {
    make_native(layout, (unsigned char *)array->values, array->rows * array->columns);
    if (layout->kind == 'u' && layout->size == 8)
        settle_unsigned(array);
    return rearrange(layout, array, error);
}

pla_status pla_read_rows(pla_stream *stream, const pla_layout *layout, size_t first,
                         pla_array *rows, pla_error *error) {
    PLA_TRY(measure(stream->name, layout, rows, error));
    size_t row_bytes = rows->columns * layout->size, left = rows->rows - first;
    rows->rows = BLOCK_BYTES / row_bytes + 1;
    if (rows->rows < left && !layout->column_major) {
        void *raw = malloc(rows->rows * row_bytes);
        if (!(rows->values = raw))
            return PLA_OUT_OF_MEMORY(error);
        PLA_TRY(pla_stream_read(stream, raw, rows->rows * row_bytes, error));
    } else {
        rows->rows = left;
        PLA_TRY(pla_stream_read_rest(stream, left * row_bytes, (void **)&rows->values, error));
    }
    return settle(layout, rows, error);
}

/* The caller frees the array's values, even if this fails. */
static pla_status read_array(pla_stream *stream, pla_layout_reader *read_layout, pla_array *array,
                             size_t *sizes, size_t most_axes, pla_error *error) {
    pla_layout layout = {0};
    PLA_TRY(read_layout(stream, &layout, error));
    PLA_TRY(measure(stream->name, &layout, array, error));
    if (layout.axes - 1 <= most_axes) /* else a row stays flat */
        memcpy(sizes, layout.shape + 1, (layout.axes - 1) * sizeof *sizes);
    size_t count = array->rows * array->columns;
    void *raw;
    pla_status status = pla_stream_read_rest(stream, count * layout.size, &raw, error);
    array->values = raw;
    PLA_TRY(status);
    return settle(&layout, array, error);
}

static pla_status read_targets(const char *path, pla_layout_reader *read_layout, pla_data *parts,
                               pla_shape_options *shape, pla_error *error) {
    pla_stream stream;
    pla_status status = pla_stream_open(&stream, path, error);
    if (status == PLA_OK)
        status = read_array(&stream, read_layout, &parts->targets, shape->targets,
                            PLA_COUNT(shape->targets), error);
    pla_stream_close(&stream);
    if (status == PLA_OK && parts->targets.rows != parts->inputs.rows)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s has %zu rows, but %s has %zu", parts->origin,
                        parts->inputs.rows, path, parts->targets.rows);
    return status;
}

pla_status pla_read_arrays(pla_stream *inputs, const pla_read_options *options,
                           pla_layout_reader *read_layout, pla_data **data, pla_error *error) {
    pla_data parts = {.origin = inputs->name, .owner = true};
    pla_shape_options shape = {.layout = options->layout};
    pla_status status = read_array(inputs, read_layout, &parts.inputs, shape.inputs,
                                   PLA_COUNT(shape.inputs), error);
    if (status == PLA_OK && options->target)
        status = read_targets(options->target, read_layout, &parts, &shape, error);
    if (status != PLA_OK) {
        pla_data_free_parts(&parts);
        return status;
    }
    PLA_TRY(pla_data_create(&parts, data, error));
    if (options->model && !shape.inputs[1] && strstr(shape.layout, "pictures"))
        return PLA_OK; /* they were flattened, and the model knows their shape */
    return pla_data_set_shape(*data, &shape, error);
}
