/* A search over four numbers, before the first training of an encoder that works from the residual
 * and selects its support (after Chen, Liu, Wang and Yin, 2021): factors on the thresholds of the
 * first layer and of the last, with those between in geometric progression; a factor on every
 * stride; and the momentum.
 *
 * Gradients would not find them. A selected entry does not depend on its threshold, and the last
 * thresholds may have to fall a thousandfold, all together. */
#include "encoders/examples.h"
#include "graph/ops/shrink.h"

enum { FIRST_THRESHOLD, LAST_THRESHOLD, STRIDE, MOMENTUM, NUMBERS };
enum { HALVINGS = 3, MOST_TRIALS = 800, ROUNDS = 3 };
enum { POOL = 8192, SIGNALS = 192, WORST = 48 }; /* a trial takes the first signals of the pool */
#define LEAST_GAIN 0.995 /* a move helps if it leaves at most this share of the error */

/* The first moves: of the factors' logarithms, and of the momentum itself. */
static const double first_moves[NUMBERS] = {1, 1, 0.25, 0.25};

static float moved(const pla_item *item, float start, const double *numbers, double depth) {
    double first = numbers[FIRST_THRESHOLD], last = numbers[LAST_THRESHOLD];
    if (pla_is_named(item, "code"))
        return (float)(start + (first + depth * (last - first)) / PLA_THRESHOLD_GROWTH);
    if (pla_is_named(item, "stride"))
        return (float)(start * exp(numbers[STRIDE]));
    return pla_is_named(item, "momentum") ? (float)(start + numbers[MOMENTUM]) : start;
}

static void set_weights(pla_encoder *encoder, const pla_view *start, const double *numbers) {
    const pla_graph *graph = &encoder->net.graph;
    const double layers = (double)encoder->facts.design.layers;
    int done = 0;
    for (const pla_item *item = graph->items; item < graph->items + graph->item_count; item++) {
        const int at = item->first_parameter;
        if (!item->parameter_count || !graph->parameters[at].shape.bias)
            continue;
        for (size_t j = 0; j < start[at].columns; j++)
            encoder->net.weights[at].values[j] =
                moved(item, start[at].values[j], numbers, done / fmax(1, layers - 1));
        done += pla_is_named(item, "code");
    }
}

typedef struct {
    pla_encoder *encoder;
    const pla_view *start;
    pla_exam exam;
    double numbers[NUMBERS], least_error;
    size_t trials;
} search;

/* Moves by `size` along `direction`, and keeps that if it helps. A trial whose codes overflow does
 * not. */
static bool try_move(search *s, const int direction[NUMBERS], double size) {
    double numbers[NUMBERS], error;
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = s->numbers[i] + size * direction[i] * first_moves[i];
    s->trials++;
    set_weights(s->encoder, s->start, numbers);
    if (pla_take_exam(&s->exam, &error, NULL) != PLA_OK || error >= LEAST_GAIN * s->least_error)
        return false;
    s->least_error = error;
    memcpy(s->numbers, numbers, sizeof numbers);
    return true;
}

/* Tries each number alone, or each two of them together, which follows a slanting valley. */
static bool try_all(search *s, bool in_pairs, double size) {
    const int count = s->encoder->facts.design.momentum ? NUMBERS : MOMENTUM;
    bool helped = false;
    for (int i = 0; i < count; i++)
        for (int j = in_pairs ? i + 1 : i; j < (in_pairs ? count : i + 1); j++)
            for (int sign = 1; sign >= (in_pairs ? -1 : 1); sign -= 2) {
                int direction[NUMBERS] = {0};
                direction[i] = 1;
                direction[j] = sign;
                helped |= try_move(s, direction, size) || try_move(s, direction, -size);
            }
    return helped;
}

/* A compass search, whose moves halve when none helps. */
static void descend(search *s) {
    for (int halvings = 0; halvings <= HALVINGS && s->trials < MOST_TRIALS;) {
        double size = ldexp(1, -halvings);
        halvings += !try_all(s, false, size) && !try_all(s, true, size);
    }
    set_weights(s->encoder, s->start, s->numbers);
}

static void swap_rows(const pla_array *array, size_t a, size_t b) {
    float *x = (float *)array->values + a * array->columns,
          *y = (float *)array->values + b * array->columns;
    for (size_t t = 0; t < array->columns; t++) {
        float kept = x[t];
        x[t] = y[t];
        y[t] = kept;
    }
}

/* A few rare signals can make most of the error. This brings the worst of the pool to its front. */
static pla_status promote_worst(const pla_exam *pool, double *errors, pla_error *error) {
    const size_t rows = pool->codes.rows, atoms = pool->codes.columns;
    double whole;
    PLA_TRY(pla_take_exam(pool, &whole, error));
    for (size_t row = 0; row < rows; row++)
        errors[row] = pla_sum_of_squares(pool->misses + row * atoms, atoms);
    for (size_t place = 0; place < WORST; place++) {
        size_t worst = place;
        for (size_t row = place; row < rows; row++)
            worst = errors[row] > errors[worst] ? row : worst;
        errors[worst] = errors[place];
        swap_rows(&pool->signals, place, worst);
        swap_rows(&pool->codes, place, worst);
    }
    return PLA_OK;
}

static pla_status search_in(search *s, const pla_exam *pool, double *errors, pla_error *error) {
    const int rounds = pool->codes.rows > SIGNALS ? ROUNDS : 1;
    s->exam = *pool;
    s->exam.signals.rows = s->exam.codes.rows = rounds > 1 ? SIGNALS : pool->codes.rows;
    for (int round = 0; round < rounds; round++) {
        if (round > 0)
            PLA_TRY(promote_worst(pool, errors, error));
        PLA_TRY(pla_take_exam(&s->exam, &s->least_error, error));
        descend(s);
    }
    return PLA_OK;
}

pla_status pla_search_weights(pla_encoder *encoder, const pla_view *start, pla_pairs *pairs,
                              int threads, size_t *trials, pla_error *error) {
    search s = {encoder, .start = start};
    const size_t rows = pairs->given < POOL ? pairs->given : POOL;
    double *errors = pla_arena_array(&pairs->memory, rows, sizeof *errors);
    if (!errors)
        return PLA_OUT_OF_MEMORY(error);
    pla_exam pool;
    PLA_TRY(pla_set_exam(encoder, pairs, pairs->held_out, rows, threads, &pool, error));
    pla_status status = search_in(&s, &pool, errors, error);
    pla_coder_free(pool.coder);
    *trials = s.trials;
    return status;
}
