/* Each kind of call on the GPU against the processor, in programs of their own. */
#include "base/arena.h"
#include "gpu.h"
#include "program/samples.h"

enum { BATCH = 4, ROWS = 7, INPUTS = 60, STEPS = 5, CLASSES = 6, MOST_SHOWN = 64 };

/* A program as it is written, and then what it did. */
typedef struct {
    pla_program program;
    pla_random stream;
    pla_arena memory;
    pla_jitter jitter;
    pla_tensor samples[MOST_SHOWN]; /* to be scattered */
    pla_view sums[MOST_SHOWN];      /* of the other tensors that are shown, over the steps */
    int widths[MOST_SHOWN], sample_count, sum_count, width;
    float *results;
    double tally;
} trial;

typedef void writer(trial *t);

static float *floats(trial *t, size_t count, double density) {
    float *values = pla_arena_array(&t->memory, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = sample(&t->stream, density);
    return values;
}

static pla_view matrix(trial *t, int rows, int columns, double density) {
    size_t stride = (size_t)pla_stride(columns);
    return (pla_view){"", floats(t, (size_t)rows * stride, density), (size_t)rows, (size_t)columns,
                      stride};
}

static pla_tensor weight(trial *t, int rows, int columns) {
    pla_view view = matrix(t, rows, columns, 1);
    return pla_external(&t->program, &view);
}

/* From −½ to ½, and different for each sample and step. */
static pla_tensor noise(trial *t, int positions, int columns) {
    pla_tensor x = pla_noise(&t->program, between(&t->stream, 1, 99), positions, columns);
    return PLA_MAP(&t->program, PLA_SHIFT, .in = {x}, .by = {pla_constant(&t->program, -0.5)});
}

static void show(trial *t, pla_tensor x) {
    pla_tensor_info shape = pla_info(&t->program, x);
    if (shape.rows > 0) {
        pla_view *sum = &t->sums[t->sum_count++];
        *sum = matrix(t, shape.rows, shape.columns, 0);
        pla_advance(&t->program, pla_external(&t->program, sum), PLA_ONE, x);
        return;
    }
    t->width += t->widths[t->sample_count] = -shape.rows * shape.columns;
    t->samples[t->sample_count] = pla_reshape(&t->program, x, 1, t->widths[t->sample_count]);
    t->sample_count++;
}

static void scatter_samples(trial *t) {
    pla_tensor all = pla_zeros(&t->program, PLA_BATCH, ++t->width);
    for (int i = 0, first = 0; i < t->sample_count; first += t->widths[i++])
        pla_put_columns(&t->program, all, first, t->samples[i]);
    pla_scatter(&t->program, all);
}

/* A whole batch and a ragged one. */
static void run_on(const char *device, writer *write, trial *t) {
    *t = (trial){pla_program_start(BATCH), .stream = seeded(1)};
    write(t);
    scatter_samples(t);
    int32_t labels[ROWS * STEPS];
    for (int i = 0; i < ROWS * STEPS; i++)
        labels[i] = between(&t->stream, -1, CLASSES - 1);
    const pla_source sources[PLA_SOURCE_COUNT] = {
        {PLA_SOURCE_FLOATS, floats(t, (size_t)ROWS * INPUTS, 1), ROWS, INPUTS, floats(t, INPUTS, 1),
         floats(t, INPUTS, 1), .jitter = t->jitter},
        {PLA_SOURCE_LABELS, labels, ROWS, CLASSES, .steps = STEPS},
        [PLA_SOURCE_LENGTHS] = {PLA_SOURCE_FLOATS, (float[ROWS]){5, 1, 0, 3, 9, 2, 4}, ROWS,
                                .columns = 1}};
    const float scalars[2][PLA_FED_SCALARS] = {{0.5f, [PLA_FED_CHANCE] = 77},
                                               {-2, [PLA_FED_CHANCE] = 1 << 24}};
    t->results = floats(t, (size_t)ROWS * (size_t)t->width, 0);
    const pla_feed feed = {(uint32_t[ROWS]){3, 0, 6, 1, 5, 2, 4}, ROWS, scalars[0], t->results,
                           (size_t)t->width};
    pla_runner *runner;
    MUST(make_runner(device, t->program, &runner, &error));
    MUST(runner->load(runner, sources, &error));
    MUST(runner->run(runner, &feed, &t->tally, &error));
    MUST(runner->store(runner, &error));
    pla_runner_free(runner);
}

static void check_alike(const char *what, int index, pla_view found, const float *wanted) {
    double most = 0, miss = 0;
    for (size_t r = 0; r < found.rows; r++)
        for (size_t i = r * found.stride; i < r * found.stride + found.columns; i++) {
            most = fmax(most, fabsf(wanted[i]));
            miss =
                isnan(found.values[i]) ? INFINITY : fmax(miss, fabsf(found.values[i] - wanted[i]));
        }
    if (!(most > 0 && miss <= 2e-5 * most))
        fail_msg("%s %d is off by %g, and its largest is %g", what, index, miss, most);
}

static void runs_alike(void **state) {
    need_device();
    writer *write = *(writer **)*state;
    trial cpu, gpu;
    run_on("cpu", write, &cpu);
    run_on("cuda", write, &gpu);
    for (int i = 0, first = 0; i < cpu.sample_count; first += cpu.widths[i++])
        check_alike(
            "sample tensor", i,
            (pla_view){"", gpu.results + first, ROWS, (size_t)cpu.widths[i], (size_t)cpu.width},
            cpu.results + first);
    for (int i = 0; i < cpu.sum_count; i++)
        check_alike("sum", i, gpu.sums[i], cpu.sums[i].values);
    NEAR(gpu.tally, cpu.tally, 1e-5 * fabs(cpu.tally));
    pla_arena_free(&cpu.memory);
    pla_arena_free(&gpu.memory);
}

/* ---- Windows ---- */

static pla_slide slide(int size, int taps, int stride, int dilation, int before, int after) {
    int places = (size + before + after - (taps - 1) * dilation - 1) / stride + 1;
    return (pla_slide){size, places, taps, stride, dilation, before};
}

#define FLAT slide(1, 1, 1, 1, 0, 0)

static pla_tensor picture(trial *t, const pla_window *w) {
    int positions = w->down.size * w->across.size;
    return w->packed ? noise(t, 1, positions * w->channels) : noise(t, positions, w->channels);
}

static void convolve(trial *t, pla_window w, int filters) {
    pla_program *program = &t->program;
    int inputs = pla_unfolded_columns(&w);
    pla_tensor x = picture(t, &w), error = noise(t, PLA_PLACES(w), filters);
    pla_tensor forward = weight(t, inputs, filters), feedback = weight(t, filters, inputs);
    show(t, pla_add(program, pla_convolve(program, &w, x, forward), weight(t, 1, filters)));
    show(t, pla_convolve_back(program, &w, PLA_RIGHT_TRANSPOSED, error, forward));
    show(t, pla_convolve_back(program, &w, PLA_PLAIN, error, feedback));
    show(t, pla_convolve_change(program, &w, x, error));
}

static void short_windows(trial *t) {
    convolve(t, (pla_window){slide(6, 3, 1, 1, 1, 1), slide(5, 2, 2, 2, 2, 0), 3, true}, 18);
    convolve(t, (pla_window){FLAT, slide(9, 3, 3, 2, 4, 0), 5, false}, 4);
    convolve(t, (pla_window){slide(3, 1, 1, 1, 0, 0), slide(4, 1, 1, 1, 0, 0), 70, false}, 9);
}

static void long_windows(trial *t) {
    convolve(t, (pla_window){slide(7, 5, 1, 1, 2, 2), slide(9, 3, 2, 2, 0, 0), 71, false}, 33);
    convolve(t, (pla_window){slide(5, 4, 2, 1, 1, 2), slide(6, 4, 1, 1, 1, 2), 65, true}, 5);
}

/* Too large to unfold: with even padding, with uneven, and with all of it on one side. */
static void windows_for_cudnn(trial *t) {
    convolve(t, (pla_window){slide(64, 13, 1, 1, 6, 6), slide(128, 11, 2, 1, 5, 5), 60, false}, 2);
    convolve(t, (pla_window){slide(64, 12, 1, 1, 5, 6), slide(64, 12, 1, 1, 5, 6), 59, true}, 3);
    convolve(t, (pla_window){FLAT, slide(4100, 128, 1, 2, 254, 0), 65, false}, 2);
}

static void windows_for_spectra(trial *t) {
    convolve(t, (pla_window){slide(8, 3, 1, 1, 1, 1), slide(4, 3, 1, 1, 1, 1), 32, false}, 64);
    convolve(t, (pla_window){slide(7, 3, 1, 1, 0, 0), slide(5, 3, 1, 1, 2, 2), 67, false}, 35);
    convolve(t, (pla_window){slide(32, 3, 1, 1, 1, 1), slide(47, 3, 1, 1, 1, 1), 33, false}, 32);
}

/* A weight's spectra or planes are kept from round to round only while it stays the same. */
static void a_weight_that_changes_in_a_loop(trial *t) {
    pla_program *program = &t->program;
    const pla_window w = {slide(4, 3, 1, 1, 1, 1), slide(4, 3, 1, 1, 1, 1), 32, false};
    pla_tensor x = picture(t, &w), rate = pla_constant(program, 0.01);
    pla_tensor forward = weight(t, pla_unfolded_columns(&w), w.channels);
    pla_repeat(program, 3);
    pla_tensor y = pla_convolve(program, &w, x, forward);
    pla_advance(program, x, rate, PLA_MAP(program, PLA_TANH, .in = {y}));
    pla_advance(program, forward, rate, pla_convolve_change(program, &w, x, x));
    pla_end_repeat(program);
    show(t, y);
}

static void pools(trial *t) {
    pla_program *program = &t->program;
    const pla_window windows[] = {{slide(6, 2, 2, 1, 0, 0), slide(5, 2, 2, 1, 0, 0), 19, false},
                                  {slide(5, 3, 2, 1, 1, 1), slide(7, 3, 1, 1, 1, 1), 3, false},
                                  {FLAT, slide(9, 2, 3, 1, 0, 0), 40, false},
                                  {slide(3, 3, 1, 1, 0, 0), slide(4, 4, 1, 1, 0, 0), 5, false}};
    for (const pla_window *w = windows; w < windows + PLA_COUNT(windows); w++) {
        pla_tensor x = PLA_MAP(program, PLA_RELU, .in = {picture(t, w)}); /* with ties at zero */
        pla_tensor error = noise(t, PLA_PLACES(*w), w->channels), scale = pla_fed(program, 0);
        pla_tensor most = PLA_POOL(program, w, PLA_POOL_MAX, .in = {x});
        show(t, most);
        show(t, PLA_POOL(program, w, PLA_POOL_SUM, .in = {x}, .by = {scale}));
        show(t, PLA_POOL(program, w, PLA_POOL_CHANGE, .in = {x, picture(t, w), most}));
        show(t, pla_unpool(program, w, error, PLA_POOL(program, w, PLA_POOL_WINNER, .in = {x}),
                           PLA_ONE));
        show(t, pla_unpool(program, w, error, PLA_NONE, scale));
    }
}

/* ---- Sources, copies and rows ---- */

static void sequences_and_masks(trial *t) {
    pla_program *program = &t->program;
    show(t, pla_gather_positions(program, PLA_SOURCE_INPUTS, STEPS, INPUTS / STEPS));
    show(t, pla_gather_positions(program, PLA_SOURCE_TARGETS, STEPS, CLASSES));
    show(t, pla_gather_positions(program, PLA_SOURCE_TARGETS, STEPS, 1));
    show(t, pla_real_steps(program, (pla_clock){2, 1, 0}, STEPS, 18));
    show(t, pla_real_steps(program, (pla_clock){1, 0, 3}, STEPS, 1));
}

static void jitter(trial *t) {
    t->jitter = (pla_jitter){4, 5, 3, .shift = 2, .flip = true};
    show(t, pla_gather(&t->program, PLA_SOURCE_INPUTS, INPUTS, 1));
}

static void copies(trial *t) {
    pla_program *program = &t->program;
    pla_tensor x = noise(t, 6, 35), all = pla_zeros(program, -4, 50);
    show(t, pla_reshape(program, x, 10, 21));
    show(t, pla_reshape(program, noise(t, 1, 17), 3, 17));
    show(t, pla_take_columns(program, x, 3, 20));
    const pla_copying how = {3, 9, {1, 2, .down = 2, .across = 1}, {1, 5, .across = 11}};
    show(t, pla_emit(program, (pla_call){PLA_CALL_COPY, all, .in = {x}, .copying = how}, 0, 0));
}

static void tops_and_transposes(trial *t) {
    pla_program *program = &t->program;
    pla_tensor x = noise(t, 3, 77);
    show(t, pla_top(program, x, 5));
    show(t, pla_top(program, PLA_MAP(program, PLA_SIGN, .in = {x}), 9));
    show(t, pla_top(program, noise(t, 1, 4), 6));
    show(t, pla_transpose(program, weight(t, 37, 70)));
    show(t, pla_transpose(program, weight(t, 1, 5)));
}

static void long_sums(trial *t) {
    pla_program *program = &t->program;
    pla_tensor x = PLA_MAP(program, PLA_ABS, .in = {noise(t, 1100, 5)});
    show(t, pla_product(program, PLA_LEFT_TRANSPOSED, pla_fed(program, 0), x, PLA_NONE));
    show(t, pla_product(program, PLA_LEFT_TRANSPOSED, x, x, PLA_NONE));
    show(t, pla_total(program, x));
    pla_tally(program, x);
}

/* ---- Loops ---- */

static pla_tensor scanned(pla_program *program, pla_tensor x, pla_tensor through, bool backwards) {
    pla_tensor_info shape = pla_info(program, x);
    pla_tensor state = pla_zeros(program, PLA_BATCH, shape.columns);
    pla_scan scan = pla_start_scan(program, -shape.rows, backwards);
    pla_tensor sum = pla_product(program, PLA_PLAIN, state, through, pla_take_step(&scan, x));
    PLA_MAP(program, PLA_TANH, .out = state, .in = {sum});
    pla_tensor states = pla_put_step(&scan, state);
    pla_end_repeat(program);
    return states;
}

static void scans_both_ways(trial *t, int steps) {
    pla_program *program = &t->program;
    pla_tensor through =
        pla_advance(program, PLA_NONE, pla_constant(program, 0.2), weight(t, 3, 3));
    show(t, scanned(program, scanned(program, noise(t, steps, 3), through, false), through, true));
}

static void short_scans(trial *t) {
    scans_both_ways(t, 9);
}

static void scans_too_long_to_write_out(trial *t) {
    scans_both_ways(t, 4200);
}

/* The inner loop halves x until it is small; the outer one runs out before its exit. */
static void exits(trial *t) {
    pla_program *program = &t->program;
    pla_tensor x = PLA_MAP(program, PLA_ABS, .in = {noise(t, 2, 20)}), last;
    pla_tensor rounds = pla_zeros(program, 1, 1), half = pla_constant(program, 0.5);
    pla_repeat(program, 3);
    pla_repeat(program, 50);
    last = PLA_MAP(program, PLA_SCALE, .in = {x}, .by = {half});
    pla_exit_loop(
        program, PLA_MAP(program, PLA_SHIFT, .in = {pla_total(program, x)}, .by = {PLA_MINUS_ONE}));
    PLA_MAP(program, PLA_COPY, .out = x, .in = {last});
    PLA_MAP(program, PLA_SHIFT, .out = rounds, .in = {rounds}, .by = {PLA_ONE});
    pla_end_repeat(program);
    PLA_MAP(program, PLA_SCALE, .out = x, .in = {x}, .by = {pla_constant(program, 5)});
    pla_exit_loop(program, rounds);
    pla_end_repeat(program);
    show(t, last);
    show(t, rounds);
}

#define CASE(write)                                                                                \
    {                                                                                              \
#write, runs_alike, .initial_state = &(writer *) {                                         \
            write                                                                                  \
        }                                                                                          \
    }

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        CASE(short_windows),
        CASE(long_windows),
        CASE(windows_for_cudnn),
        CASE(windows_for_spectra),
        CASE(a_weight_that_changes_in_a_loop),
        CASE(pools),
        CASE(sequences_and_masks),
        CASE(jitter),
        CASE(copies),
        CASE(tops_and_transposes),
        CASE(long_sums),
        CASE(short_scans),
        CASE(scans_too_long_to_write_out),
        CASE(exits),
    };
    return RUN_GPU_TESTS(tests, argc, argv);
}
