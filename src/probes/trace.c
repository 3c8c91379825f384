#include "probes/trace.h"

#include <stdarg.h>
#include <stdlib.h>

enum { MOST_ROWS = 8, MOST_WEIGHTS = 200, MOST_NUMBERS = 5000 };

typedef struct {
    const pla_step *step;
    FILE *text;
    size_t samples, passes, numbers;
    double targets; /* one for each sample, or for each of its steps */
} tracer;

__attribute__((format(printf, 4, 5))) static void
print_table(tracer *trace, const pla_view *table, double divisor, const char *title, ...) {
    trace->numbers += table->rows * table->columns;
    if (trace->numbers > MOST_NUMBERS)
        return;
    va_list arguments;
    va_start(arguments, title);
    (void)vfprintf(trace->text, title, arguments);
    va_end(arguments);
    for (size_t r = 0; r < table->rows; r++)
        for (size_t c = 0; c < table->columns; c++) /* adding 0 takes the sign off a zero */
            (void)fprintf(trace->text, "%s %12.6g", c ? "" : "\n",
                          pla_element(table, r, c) / divisor + 0);
    (void)fputc('\n', trace->text);
}

static const char *name_of(const pla_step *step, pla_tensor weight) {
    for (size_t i = 0; i < step->lasting.count; i++)
        if (step->lasting.tensors[i] == weight)
            return step->lasting.views[i].name;
    return "a variable";
}

static void print_series(tracer *trace, const pla_sight *sight) {
    if (++trace->numbers > MOST_NUMBERS)
        return;
    if (sight->note->layer)
        (void)fprintf(trace->text, "layer %d ", sight->note->layer);
    (void)fprintf(trace->text, "%s: %.6g\n", sight->note->name,
                  pla_sight_total(sight, trace->samples));
}

static bool see(const pla_sight *sight, void *context) {
    tracer *trace = context;
    const pla_view *value = &sight->value;
    const char *weight = name_of(trace->step, sight->note->weight);
    int layer = sight->note->layer;
    switch (sight->note->kind) {
    case PLA_NOTE_SERIES:
        print_series(trace, sight);
        break;
    case PLA_NOTE_VALUE:
        if (layer == 1 && trace->numbers <= MOST_NUMBERS)
            (void)fprintf(trace->text, "\n== Pass %zu\n", ++trace->passes);
        print_table(trace, value, 1, "layer %d value", layer);
        break;
    case PLA_NOTE_ACTIVITY:
        print_table(trace, value, 1, "layer %d activity", layer);
        break;
    case PLA_NOTE_ERROR:
        print_table(trace, value, 1, "layer %d error", layer);
        break;
    case PLA_NOTE_FEEDBACK:
        print_table(trace, value, 1, "%s feedback, used in place of its transpose", weight);
        break;
    case PLA_NOTE_CHANGE:
        print_table(trace, value, trace->targets, "%s change, the mean over the rows", weight);
        break;
    case PLA_NOTE_ASSIGNED:
        print_table(trace, value, 1, "%s is set to", weight);
    }
    return true;
}

static bool see_data(const pla_sight *sight, void *context) {
    print_table(context, &sight->value, 1, "%s", sight->note->name);
    return true;
}

static bool wants_all(const pla_note *note) {
    return note != NULL;
}

/* The rule's notes say nothing of the data, so a copy of the step gets two that do. */
static pla_status print_data(tracer *trace, const pla_sample *sample, pla_error *error) {
    pla_step noted = *trace->step;
    int position = 0;
    for (int i = 0; i < noted.program.call_count; i++)
        if (noted.program.calls[i].out == noted.input || noted.program.calls[i].out == noted.target)
            position = i + 1;
    pla_note input = {.value = noted.input, .name = "input", .position = position};
    pla_note target = {
        .value = noted.target, .name = "target", .position = position, .earlier = &input};
    noted.last_note = &target;
    pla_rehearsal rehearsal = {&noted, .listener = {wants_all, see_data, .context = trace}};
    pla_status status = pla_rehearse(&rehearsal, sample, NULL, error);
    pla_rehearsal_free(&rehearsal);
    return status;
}

static bool is_zero(const pla_view *table) {
    for (size_t r = 0; r < table->rows; r++)
        for (size_t c = 0; c < table->columns; c++)
            if (pla_element(table, r, c) != 0)
                return false;
    return true;
}

static void print_before(tracer *trace) {
    const pla_shelf *lasting = &trace->step->lasting;
    size_t weights = (size_t)trace->step->brief.graph->parameter_count;
    (void)fputs("\n== Before the step (what is not shown is zero)\n", trace->text);
    for (size_t i = 0; i < lasting->count; i++)
        if (i < weights || !is_zero(&lasting->views[i]))
            print_table(trace, &lasting->views[i], 1, "%s", lasting->views[i].name);
}

static void print_after(tracer *trace, const pla_view *after, double loss, double rate) {
    const pla_shelf *before = &trace->step->lasting;
    (void)fprintf(trace->text,
                  "\n== After the step, by %s at the rate %.6g\nloss before it: %.6g\n",
                  pla_optimizer_name(trace->step->brief.optimizer), rate, loss / trace->targets);
    for (size_t i = 0; i < before->count; i++)
        if (after[i].values != before->views[i].values)
            print_table(trace, &after[i], 1, "%s", after[i].name);
}

static pla_status print_step(tracer *trace, const pla_sample *sample, double rate,
                             pla_error *error) {
    const pla_brief *brief = &trace->step->brief;
    (void)fprintf(trace->text,
                  "One step of %s on the net \"%s\", with the loss %s.\n"
                  "Data, values and errors have a row for each sample, and weights a row for each "
                  "input.\n"
                  "value = input x weight + bias; activity = activation(value), the next input.\n"
                  "An error points downhill: change = input transposed x error / rows.\n"
                  "\n== Data, as the net sees it\n",
                  brief->rule->info.name, brief->graph->text, brief->loss->name);
    PLA_TRY(print_data(trace, sample, error));
    print_before(trace);
    pla_rehearsal rehearsal = {trace->step, .listener = {wants_all, see, trace, true}};
    double loss;
    pla_status status = pla_rehearse(&rehearsal, sample, &loss, error);
    if (status == PLA_OK)
        print_after(trace, rehearsal.lasting, loss, rate);
    pla_rehearsal_free(&rehearsal);
    if (status == PLA_OK && trace->numbers > MOST_NUMBERS)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "the trace would have %zu numbers, and the most is %d: take fewer rows, "
                        "units or settling steps",
                        trace->numbers, MOST_NUMBERS);
    return status;
}

static pla_status check_size(const pla_step *step, size_t rows, pla_error *error) {
    size_t weights = 0;
    for (int i = 0; i < step->brief.graph->parameter_count; i++)
        weights += step->brief.weights[i].rows * step->brief.weights[i].columns;
    if (weights > MOST_WEIGHTS || pla_step_layers(step) > PLA_MOST_TRACED_LAYERS)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "this net is too large to trace: it has %zu parameters in %d layers, and "
                        "the most is %d in %d",
                        weights, pla_step_layers(step), MOST_WEIGHTS, PLA_MOST_TRACED_LAYERS);
    if (rows > MOST_ROWS)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "a batch of %zu rows is too large to trace: the most is %d", rows,
                        MOST_ROWS);
    return PLA_OK;
}

pla_status pla_trace(const pla_step *step, const pla_sample *sample, double rate, char **text,
                     pla_error *error) {
    PLA_TRY(check_size(step, sample->count, error));
    size_t length;
    tracer trace = {step, open_memstream(text, &length), .samples = sample->count,
                    .targets = (double)sample->count *
                               pla_positions(pla_output_node(step->brief.graph)->shape)};
    if (!trace.text)
        return PLA_OUT_OF_MEMORY(error);
    pla_status status = print_step(&trace, sample, rate, error);
    bool failed = ferror(trace.text);
    if ((fclose(trace.text) != 0 || failed) && status == PLA_OK)
        status = PLA_OUT_OF_MEMORY(error);
    if (status != PLA_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
