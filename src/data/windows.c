#include "data/windows.h"

#include "base/status.h"

/* A text is read as one stream, unless it is so long that the few characters that each further
 * stream reads without their context change nothing. */
enum { PARALLEL_STREAMS = 16, LEAST_IN_STREAM = 4096 };

static size_t divide_up(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* ---- Text ---- */

typedef struct {
    size_t total; /* the characters that are inputs */
    size_t steps; /* of a window */
    size_t streams, stream_steps;
    bool overlapping;
} streaming;

/* For training all streams are full, and so overlap a little. Otherwise the last is padded. */
static streaming plan_streams(size_t total, size_t steps, size_t wanted) {
    streaming plan = {total, least(steps, total), .overlapping = wanted > 0};
    size_t windows = divide_up(total, plan.steps);
    if (wanted == 0)
        wanted = total < (size_t)PARALLEL_STREAMS * LEAST_IN_STREAM ? 1 : PARALLEL_STREAMS;
    size_t each = divide_up(windows, least(wanted, windows));
    if (plan.overlapping && each * plan.steps > total)
        each--;
    plan.stream_steps = each * plan.steps;
    plan.streams = plan.overlapping ? least(wanted, windows) : divide_up(windows, each);
    return plan;
}

/* A single full stream leaves out the start of the text, by less than a window. */
static size_t stream_start(streaming plan, size_t stream) {
    if (!plan.overlapping)
        return stream * plan.stream_steps;
    size_t last = plan.total - plan.stream_steps;
    return plan.streams == 1 ? last : (size_t)((uint64_t)stream * last / (plan.streams - 1));
}

static pla_source labels_of(const int32_t *labels, streaming plan, size_t symbols) {
    return (pla_source){PLA_SOURCE_LABELS, labels, plan.streams, symbols,
                        .steps = plan.stream_steps};
}

static pla_status fill_streams(const pla_alphabet *alphabet, const int32_t *codes, streaming plan,
                               bool with_targets, pla_examples *examples, pla_error *error) {
    pla_arena *memory = &examples->memory;
    size_t room = plan.streams * plan.stream_steps;
    int32_t *inputs = pla_arena_array(memory, room, (1 + with_targets) * sizeof *inputs);
    uint32_t *rows = pla_arena_array(memory, plan.streams, sizeof *rows);
    if (!inputs || !rows)
        return PLA_OUT_OF_MEMORY(error);
    memset(inputs, -1, room * (1 + with_targets) * sizeof *inputs);
    for (size_t stream = 0; stream < plan.streams; stream++) {
        size_t start = stream_start(plan, stream);
        size_t length = least(plan.stream_steps, plan.total - start);
        int32_t *own = inputs + stream * plan.stream_steps;
        for (size_t step = 0; step < length; step++) {
            own[step] = pla_alphabet_find(alphabet, codes[start + step]);
            examples->remarks.unseen_symbols += own[step] < 0;
        }
        if (with_targets) {
            memcpy(own + room, own + 1, (length - 1) * sizeof *own);
            own[room + length - 1] = pla_alphabet_find(alphabet, codes[start + length]);
        }
        rows[stream] = (uint32_t)stream;
    }
    examples->inputs = labels_of(inputs, plan, alphabet->count);
    if (with_targets)
        examples->targets = labels_of(inputs + room, plan, alphabet->count);
    examples->rows = rows;
    examples->count = plan.streams;
    return PLA_OK;
}

/* Only the last stream can end early. A float holds a window's length, but not a stream's. */
static pla_status end_last_stream(streaming plan, pla_examples *examples, pla_error *error) {
    float *lengths = pla_arena_array(&examples->memory, examples->count, sizeof *lengths);
    if (!lengths)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t window = 0; window * plan.steps < plan.total; window++)
        lengths[window] = (float)least(plan.steps, plan.total - window * plan.steps);
    examples->lengths = (pla_source){PLA_SOURCE_FLOATS, lengths, examples->count, .columns = 1};
    examples->shape.ragged = true;
    return PLA_OK;
}

pla_status pla_cut_text(const pla_transform *transform, const pla_data *text,
                        const pla_apply_options *options, pla_examples *examples,
                        pla_error *error) {
    size_t total = pla_row_length(text, 0) - options->with_targets;
    if (total == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "%s has only one character", text->origin);
    streaming plan =
        plan_streams(total, options->window ? options->window : (size_t)transform->shape.width,
                     options->streams);
    examples->shape = pla_transform_input_shape(transform);
    examples->shape.width = (int)plan.steps;
    examples->density = 1 / (double)transform->alphabet.count;
    PLA_TRY(fill_streams(&transform->alphabet, text->codes + text->starts[0], plan,
                         options->with_targets, examples, error));
    examples->windows = plan.stream_steps / plan.steps;
    PLA_TRY(pla_cut_windows(examples, plan.steps, error));
    return plan.overlapping ? PLA_OK : end_last_stream(plan, examples, error);
}

/* ---- Any sequences ---- */

/* Offsets and scales repeat at each step, so those of the first window serve them all. */
static void cut_source(pla_source *source, size_t windows) {
    source->rows *= windows;
    *(source->type == PLA_SOURCE_LABELS ? &source->steps : &source->columns) /= windows;
}

static pla_status cut_lengths(pla_examples *examples, size_t steps, pla_error *error) {
    const float *whole = examples->lengths.values;
    size_t windows = examples->windows, rows = examples->lengths.rows * windows;
    float *lengths = pla_arena_array(&examples->memory, rows, sizeof *lengths);
    if (!lengths)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows; row++) {
        size_t length = (size_t)whole[row / windows], before = least(length, row % windows * steps);
        lengths[row] = (float)least(steps, length - before);
    }
    examples->lengths = (pla_source){PLA_SOURCE_FLOATS, lengths, rows, .columns = 1};
    return PLA_OK;
}

pla_status pla_cut_windows(pla_examples *examples, size_t steps, pla_error *error) {
    size_t windows = examples->windows, count = examples->count * windows;
    if (examples->inputs.rows * windows > PLA_MOST_ROWS)
        return PLA_FAIL(error, PLA_ERROR_DATA, "there are over %zu windows", PLA_MOST_ROWS);
    uint32_t *rows = pla_arena_array(&examples->memory, count, sizeof *rows);
    double *weights =
        pla_arena_array(&examples->memory, examples->weights ? count : 0, sizeof *weights);
    if (!rows || !weights)
        return PLA_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(examples->rows[i / windows] * windows + i % windows);
        if (examples->weights)
            weights[i] = examples->weights[i / windows];
    }
    examples->rows = rows;
    examples->count = count;
    examples->weights = examples->weights ? weights : NULL;
    examples->shape.width = (int)steps;
    cut_source(&examples->inputs, windows);
    cut_source(&examples->targets, windows);
    return examples->lengths.values ? cut_lengths(examples, steps, error) : PLA_OK;
}

/* ---- Their order ---- */

void pla_list_sequences(const pla_examples *examples, uint32_t *order) {
    size_t sequences = pla_sequence_count(examples), windows = examples->windows;
    for (size_t i = 0; i < sequences; i++)
        order[i] = examples->rows[i * windows];
}

/* From the end, so that no first window is overwritten before it is read. */
void pla_deal_windows(const pla_examples *examples, size_t batch, uint32_t *order) {
    size_t sequences = pla_sequence_count(examples), windows = examples->windows;
    for (size_t group = divide_up(sequences, batch); windows > 1 && group-- > 0;) {
        size_t first = group * batch, rows = least(batch, sequences - first);
        for (size_t place = rows * windows; place-- > 0;)
            order[first * windows + place] = order[first + place % rows] + (uint32_t)(place / rows);
    }
}

pla_batch pla_batch_at(const pla_examples *examples, size_t batch, size_t done) {
    if (examples->windows == 1)
        return (pla_batch){least(batch, examples->count - done), false};
    size_t within = done % (batch * examples->windows), left = examples->count - (done - within);
    return (pla_batch){least(batch, left / examples->windows), within > 0};
}
