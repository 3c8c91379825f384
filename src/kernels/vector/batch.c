/* The kernels that bring a batch in from a data set, and take its results out. */
#include "kernels/vector/vec.h"

enum { CACHE_LINE = 64, ROWS_AHEAD = 4 };

PLA_INLINE void convert(const pla_source *source, const char *from, bool bytes, int column,
                        int count, float *to) {
    vec x = bytes ? load_some_bytes((const uint8_t *)from + column, count)
                  : load_some((const float *)from + column, count);
    if (source->scale)
        x = (x - load_some(source->offset + column, count)) *
            load_some(source->scale + column, count);
    store(to + column, x);
}

PLA_INLINE void gather_numbers(const pla_arguments *a, const bool bytes) {
    const pla_source source = a->port->sources[a->source];
    const size_t row_bytes = source.columns * (bytes ? 1 : sizeof(float));
    const uint32_t *rows = a->port->rows + a->first;
    const size_t rows_left = a->port->rows_left - (size_t)a->first;
    const int columns = a->columns;
    for (int r = 0; r < a->rows; r++) {
        /* Shuffled rows defeat the processor's own prefetching. */
        size_t later = (size_t)r + ROWS_AHEAD < rows_left ? (size_t)r + ROWS_AHEAD : (size_t)r;
        const char *ahead = (const char *)source.values + rows[later] * row_bytes;
        for (size_t byte = 0; byte < row_bytes; byte += CACHE_LINE)
            __builtin_prefetch(ahead + byte);

        const char *from = (const char *)source.values + rows[r] * row_bytes;
        float *to = a->out.at + r * a->out.stride;
        int column = 0;
        for (; column + LANES <= columns; column += LANES)
            convert(&source, from, bytes, column, LANES, to);
        if (column < columns)
            convert(&source, from, bytes, column, columns - column, to);
    }
}

static void gather_labels(const pla_arguments *a) {
    const pla_source *source = &a->port->sources[a->source];
    const int32_t *labels = source->values;
    const uint32_t *rows = a->port->rows + a->first;
    int skipped = (int)source->columns - a->columns;
    for (int r = 0; r < a->rows; r++)
        for (int c = 0; c < a->columns; c += LANES) {
            ints hit = lane_numbers() == (float)(labels[rows[r]] - skipped - c);
            store(a->out.at + r * a->out.stride + c, (vec)(hit & (ints)splat(1)));
        }
}

void OWN(gather)(const pla_arguments *a) {
    switch (a->port->sources[a->source].type) {
    case PLA_SOURCE_BYTES:
        gather_numbers(a, true);
        break;
    case PLA_SOURCE_FLOATS:
        gather_numbers(a, false);
        break;
    case PLA_SOURCE_LABELS:
        gather_labels(a);
        break;
    }
}

void OWN(scatter)(const pla_arguments *a) {
    size_t columns = (size_t)a->columns;
    for (int r = 0; r < a->rows; r++)
        memcpy(a->port->results + (size_t)(a->first + r) * columns,
               a->in[0].at + r * a->in[0].stride, columns * sizeof(float));
}
