#include "probes/signal.h"

#include <math.h>

enum { MARKS = 256 }; /* for each tensor */

/* Of the layer that moved most; below it, learning as a whole has ended. */
#define CLEAR_MOVE 1e-3
#define STILL_SHARE 1e-5 /* of that move */

static size_t marks_of(const pla_view *tensor) {
    size_t size = tensor->rows * tensor->columns;
    return size < MARKS ? size : MARKS;
}

/* In a large tensor, each mark has another row and another column. */
static float marked(const pla_view *tensor, size_t mark) {
    size_t size = tensor->rows * tensor->columns;
    size_t row = size <= MARKS ? mark / tensor->columns : mark * tensor->rows / MARKS;
    return tensor->values[row * tensor->stride + mark % tensor->columns];
}

static bool find_written(pla_signal_watch *watch, pla_arena *memory) {
    const pla_step *step = watch->step;
    const pla_graph *graph = step->brief.graph;
    bool *written = pla_arena_array(memory, (size_t)step->program.tensor_count, sizeof *written);
    for (int i = 0; written && i < step->program.call_count; i++)
        written[step->program.calls[i].out] = true;
    for (int i = 0; written && i < graph->parameter_count; i++)
        if (!graph->parameters[i].shape.measured)
            watch->is_written[graph->parameters[i].layer] |= written[step->lasting.tensors[i]];
    return written != NULL;
}

bool pla_signal_start(pla_signal_watch *watch, const pla_step *step, pla_arena *memory) {
    size_t layers = (size_t)pla_step_layers(step) + 1;
    size_t tensors = (size_t)step->brief.graph->parameter_count;
    *watch = (pla_signal_watch){step, pla_arena_array(memory, tensors, MARKS * sizeof(float)),
                                pla_arena_array(memory, layers, sizeof *watch->moves),
                                pla_arena_array(memory, layers, sizeof *watch->is_written)};
    return watch->marks && watch->moves && watch->is_written && find_written(watch, memory);
}

void pla_signal_mark(pla_signal_watch *watch) {
    const pla_brief *brief = &watch->step->brief;
    for (size_t i = 0; i < (size_t)brief->graph->parameter_count; i++)
        for (size_t mark = 0; mark < marks_of(&brief->weights[i]); mark++)
            watch->marks[i * MARKS + mark] = marked(&brief->weights[i], mark);
}

/* The root mean square of now − keep × then, where `keep` is 1, or under decay, what fits best. */
static double move_of(const pla_view *now, const float *then, bool decays) {
    size_t count = marks_of(now);
    double product = 0, squares = 0, moved = 0;
    for (size_t mark = 0; decays && mark < count; mark++) {
        product += (double)marked(now, mark) * then[mark];
        squares += (double)then[mark] * then[mark];
    }
    double keep = squares > 0 ? product / squares : 1;
    for (size_t mark = 0; mark < count; mark++) {
        double move = marked(now, mark) - keep * then[mark];
        moved += move * move;
    }
    return sqrt(moved / (double)count);
}

void pla_signal_look(pla_signal_watch *watch) {
    const pla_brief *brief = &watch->step->brief;
    for (int layer = 0; layer <= pla_step_layers(watch->step); layer++)
        watch->moves[layer] = -1;
    for (size_t i = 0; i < (size_t)brief->graph->parameter_count; i++) {
        const pla_parameter *parameter = &brief->graph->parameters[i];
        if (parameter->shape.measured || pla_layers_use(brief->graph, brief->frozen, (int)i))
            continue;
        double move = move_of(&brief->weights[i], &watch->marks[i * MARKS],
                              brief->optimizer->decay > 0 && !parameter->shape.bias);
        watch->moves[parameter->layer] = fmax(watch->moves[parameter->layer], move);
        watch->moves[0] = fmax(watch->moves[0], move);
    }
    pla_signal_mark(watch);
}

bool pla_signal_is_missing(const pla_signal_watch *watch, int layer) {
    double move = watch->moves[layer], most = watch->moves[0];
    return move >= 0 && most >= CLEAR_MOVE && move < STILL_SHARE * most;
}
