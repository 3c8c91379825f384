/* The ways back through a window, for errors that are mostly zeros. Those that are not are listed
 * for some rows at a time. A strip of each unfolded row then stays in registers while it meets one
 * row of the weights for each, and the strip of the weights stays in the first-level cache. */
#include "kernels/staging.h"
#include "kernels/vector/picture.h"

enum { MOST_VECTORS = 13, LEAST_VECTORS = 4, CACHED_FLOATS = 8192 };

typedef struct {
    const pla_sparse_window *job;
    int rows;
    const int32_t *places;
    const float *values, *channels; /* of the errors that are not zero */
    int ends[PLA_LISTED_ROWS];      /* of each row's */
} list;

static void make_list(list *l, int first) {
    const pla_sparse_window *job = l->job;
    float *values = job->scratch + job->staging->list_start;
    float *channels = values + pla_stride(job->channels) * (PLA_LISTED_ROWS + 1);
    int count = 0;
    for (int r = 0; r < l->rows; r++) {
        const float *row = job->errors.at + (first + r) * job->errors.stride;
        for (int c = 0; c < job->channels; c += LANES) {
            vec error = first_lanes(load(row + c), job->channels - c, 0);
            unsigned wanted = nonzero_lanes(error);
            store_chosen(values + count, job->scale * error, wanted);
            store_chosen(channels + count, lane_numbers() + (float)c, wanted);
            count += __builtin_popcount(wanted);
        }
        l->ends[r] = count;
    }
    l->values = values;
    l->channels = channels;
    l->places = job->staging->places + first;
}

PLA_INLINE void strip(const list *l, int column, const int vectors, const bool to_weights) {
    const pla_staging *s = l->job->staging;
    const int room = pla_padded_run(s);
    ptrdiff_t taps[MOST_VECTORS];
    for (int v = 0, start = column / room * s->run, within = column % room; v < vectors; v++) {
        taps[v] = s->taps[start] + within;
        within = (within + LANES) % room;
        start += within ? 0 : s->run;
    }
    const ptrdiff_t stride = l->job->weights.stride;
    float *weights = l->job->weights.at + column;
    for (int r = 0, i = 0; r < l->rows; r++) {
        const int end = l->ends[r];
        if (i == end)
            continue;
        float *corner = l->job->scratch + l->places[r];
        vec pixels[MOST_VECTORS];
        UNROLL for (ptrdiff_t v = 0; v < vectors; v++) pixels[v] =
            to_weights ? load(corner + taps[v]) : splat(0);
        for (; i < end; i++) {
            const vec error = splat(l->values[i]);
            float *row = weights + (ptrdiff_t)l->channels[i] * stride;
            UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
                if (to_weights)
                    store(row + v * LANES, load(row + v * LANES) + error * pixels[v]);
                else
                    pixels[v] += error * load(row + v * LANES);
            }
        }
        UNROLL for (ptrdiff_t v = 0; v < vectors; v++) {
            float *to = corner + taps[v];
            if (!to_weights)
                store(to, load(to) + pixels[v]);
        }
    }
}

#define EACH_WIDTH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define DEFINE_STRIP(vectors)                                                                      \
    static void strip_##vectors(const list *l, int column) {                                       \
        l->job->to_weights ? strip(l, column, vectors, true) : strip(l, column, vectors, false);   \
    }
EACH_WIDTH(DEFINE_STRIP)

#define LIST_STRIP(vectors) strip_##vectors,
static void (*const strips[])(const list *, int) = {EACH_WIDTH(LIST_STRIP)};

void OWN(sparse_window)(const pla_sparse_window *job) {
    const int all_vectors = pla_padded_columns(job->staging) / LANES;
    const int cached = CACHED_FLOATS / LANES / job->channels;
    const int most = cached < LEAST_VECTORS ? LEAST_VECTORS : pla_least(cached, MOST_VECTORS);
    const int vectors = pla_units(all_vectors, pla_units(all_vectors, most));
    list l = {.job = job};
    for (int first = 0; first < job->rows; first += l.rows) {
        l.rows = pla_least(PLA_LISTED_ROWS, job->rows - first);
        make_list(&l, first);
        for (int done = 0; done < all_vectors; done += vectors)
            strips[pla_least(vectors, all_vectors - done) - 1](&l, done * LANES);
    }
}
