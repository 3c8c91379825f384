/* The CUDA back end: its plans, and its training and prediction against the processor's. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu.h"
#include "problem.h"
#include "program/samples.h"

#ifdef PLA_HAS_CUDA_PLANNER
#include "program/cuda/compile.h"
#include "program/cuda/plan.h"
#endif

/* ---- On any machine ---- */

/* In a child, since CUDA reads the variable only once. This test must be the first. */
static void an_absent_device_is_a_clear_error(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0)
        _exit(setenv("CUDA_VISIBLE_DEVICES", "", 1) != 0 || !is_absent(&(pla_error){0}));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void an_unknown_device_is_refused(void **state) {
    (void)state;
    MUST_FAIL(pla_train_options_check(&(pla_train_options){.device = "gpu"}, &error),
              PLA_ERROR_OPTION, "unknown device 'gpu' (known: cpu, cuda)");
}

#ifdef PLA_HAS_CUDA_PLANNER
enum { PROCESSORS = 132 };

static void every_formula_compiles(void **state) {
    (void)state;
    pla_gpu_plan plan = {.program = pla_program_start(9)};
    pla_program *program = &plan.program;
    pla_tensor x = pla_gather(program, PLA_SOURCE_INPUTS, 20, 1), rate = pla_fed(program, 0);
    for (pla_formula formula = 0; formula < PLA_FORMULA_COUNT; formula++)
        x = PLA_MAP(program, formula, .in = {x, x, x}, .by = {rate, PLA_ONE, rate});
    pla_tensor weight = pla_new_tensor(program, PLA_STATE, 20, 3);
    pla_tensor y = pla_product(program, PLA_PLAIN, pla_log_softmax(program, x), weight, PLA_NONE);
    pla_scatter(program, pla_log_softmax(program, y));
    pla_tally(program, pla_total(program, y));

    MUST(pla_gpu_plan_make(&plan, PROCESSORS, &error));
    char *codes[64] = {0};
    assert_in_range(plan.kernel_count, 1, PLA_COUNT(codes));
    MUST(pla_gpu_compile(plan.sources, plan.kernel_count, 90, codes, &error));
    for (int i = 0; i < plan.kernel_count; i++)
        free(codes[i]);
    pla_gpu_plan_free(&plan);
}

static void a_call_without_a_kernel_is_refused_by_name(void **state) {
    (void)state;
    pla_gpu_plan plan = {.program = pla_program_start(1)};
    pla_emit(&plan.program, (pla_call){PLA_CALL_BACK, .in = {PLA_ONE}}, 1, 1);
    MUST_FAIL(pla_gpu_plan_make(&plan, PROCESSORS, &error), PLA_ERROR_OPTION,
              "no kernel for a callback");
    pla_gpu_plan_free(&plan);
}

/* Two chains of products side by side, each of which makes a new tensor at every link. */
static pla_gpu_plan plan_of_chains(int links, int rounds) {
    pla_gpu_plan plan = {.program = pla_program_start(64)};
    pla_program *program = &plan.program;
    for (int width = 32; width <= 48; width += 16) {
        pla_tensor state = pla_new_tensor(program, PLA_STATE, PLA_BATCH, width), x = state;
        pla_tensor weight = pla_new_tensor(program, PLA_STATE, width, width);
        pla_repeat(program, rounds);
        for (int i = 0; i < links; i++)
            x = PLA_MAP(program, PLA_TANH, .in = {pla_product(program, PLA_PLAIN, x, weight, x)});
        pla_advance(program, state, PLA_ONE, x);
        pla_end_repeat(program);
    }
    MUST(pla_gpu_plan_make(&plan, PROCESSORS, &error));

    return plan;
}

static void longer_steps_need_no_more_memory_or_kernels(void **state) {
    (void)state;
    pla_gpu_plan few = plan_of_chains(4, 3), many = plan_of_chains(20, 50);
    assert_int_equal(few.launch_count, 4 * 3);
    assert_int_equal(many.launch_count, 20 * 50);
    assert_int_equal(many.kernel_count, few.kernel_count);
    assert_in_range(many.bytes, few.bytes, few.bytes + few.bytes / 10);
    pla_gpu_plan_free(&few);
    pla_gpu_plan_free(&many);
}
#endif

/* ---- Training ---- */

typedef struct {
    const char *name, *net, *loss, *setting;
    pla_train_options options;
    int rows, inputs, classes;
} example;

#define SMALL .rows = 37, .inputs = 7, .classes = 3
#define TANH "dense 9, tanh, dense 6, tanh"

/* Unless they say otherwise: two epochs of SGD, in batches of 8 with a ragged last one.
 * Those with a setting are for `pc`. tests/test_gpu.py has all rules and ops. */
static const example examples[] = {
    {"relu", "dense 9, relu, dense 18, leaky-relu", SMALL},
    {"smooth", "dense 9, sigmoid, dense 5, tanh, dense 6, gelu", SMALL},
    {"no hidden layer", "", SMALL},
    {"squared", TANH, "squared", SMALL},
    {"a sigmoid for each class", TANH, "binary-cross-entropy", SMALL},
    {"two classes", TANH, .rows = 37, .inputs = 1, .classes = 2},
    {"many classes", TANH, .rows = 90, .inputs = 7, .classes = 41},
    {"momentum", TANH, .options = {.momentum = 0.9, .decay = 0.3, .clip = 0.6}, SMALL},
    {"rmsprop", TANH, .options = {.optimizer = "rmsprop", .momentum = 0.5}, SMALL},
    {"adamw", TANH, .options = {.optimizer = "adamw", .decay = 1, .clip = 0.3}, SMALL},
    {"custom formulas", "dense 20, custom(tanh(x); 1 - tanh(x) * tanh(x))",
     "custom((x - y) * (x - y) / 2; x - y)", SMALL},
    {"weighted rows", TANH, .options = {.balanced = true}, SMALL},
    {"batch of one", TANH, .options = {.batch = 1}, SMALL},
    {"a long settling", TANH, .setting = "pc.steps=1500", SMALL},
    {"every tile", "dense 333, tanh, dense 130, tanh", .setting = "pc.steps=5",
     .options = {.batch = 70}, .rows = 150, .inputs = 301, .classes = 10},
    {"convolutions",
     "reshape 8 8 3, conv 32 3 pad=1, tanh, conv 40 3 pad=1, tanh, avgpool 2, conv 5 2",
     .options = {.batch = 70}, .rows = 150, .inputs = 192, .classes = 4},
    {"large products", "dense 1001, tanh, dense 900, tanh", .setting = "pc.steps=3",
     .options = {.batch = 301, .epochs = 1}, .rows = 700, .inputs = 850, .classes = 10},
};

static void poison_padding(pla_model *model) {
    pla_view view;
    for (size_t i = 0; pla_model_tensor(model, i, &view); i++)
        for (size_t n = 0; n < view.rows * view.stride; n++)
            if (n % view.stride >= view.columns)
                view.values[n] = NAN;
}

/* Trains models[CPU], and models[GPU] twice over, from the weights of models[FIRST]. */
enum { FIRST, CPU, GPU, AGAIN, MODELS };
static void check_training(const char *name, const problem *p, pla_model_options shape,
                           pla_train_options options) {
    pla_model *models[MODELS] = {0};
    for (int m = FIRST; m < MODELS; m++) {
        MUST(pla_model_create(p->data, &shape, &models[m], &error));
        options.device = m == CPU ? "cpu" : "cuda";
        if (m == AGAIN)
            poison_padding(models[m]);
        if (m != FIRST)
            train(models[m], p, options);
    }
    double moved = distance(models[FIRST], models[CPU]);
    double miss = distance(models[GPU], models[CPU]) / moved;
    print_message("%s, %s: off by %.1e of the change\n", options.rule, name, miss);
    NEAR(miss, 0, 1e-4);
    NEAR(distance(models[GPU], models[AGAIN]), 0, 0);
    for (int m = FIRST; m < MODELS; m++)
        pla_model_free(models[m]);
}

static void check_example(const example *e) {
    pla_train_options options = e->options;
    options.rule = e->setting ? "pc" : "backprop";
    options.settings = (const char *[]){e->setting, NULL};
    options.optimizer = options.optimizer ? options.optimizer : "sgd";
    options.batch = options.batch ? options.batch : 8;
    options.epochs = options.epochs ? options.epochs : 2;
    problem p = make_problem(e->rows, e->inputs, e->classes, 1);
    check_training(e->name, &p, (pla_model_options){e->net, e->loss, .unscaled = true}, options);
    free_problem(&p);
}

static void check_examples(bool settling) {
    need_device();
    for (const example *e = examples; e < examples + PLA_COUNT(examples); e++)
        if (settling == (e->setting != NULL))
            check_example(e);
}

static void backprop_trains_as_on_the_processor(void **state) {
    (void)state;
    check_examples(false);
}

static void pc_trains_as_on_the_processor(void **state) {
    (void)state;
    check_examples(true);
}

static void scaled_bytes_and_floats_are_gathered(void **state) {
    (void)state;
    need_device();
    enum { ROWS = 50, COLUMNS = 21 };
    uint8_t bytes[ROWS * COLUMNS];
    float floats[ROWS * COLUMNS];
    pla_random stream = seeded(2);
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        bytes[i] = (uint8_t)between(&stream, 0, 255);
        floats[i] = 3 + 5 * sample(&stream, 1);
    }
    const pla_array arrays[] = {{bytes, PLA_UINT8, ROWS, COLUMNS},
                                {floats, PLA_FLOAT32, ROWS, COLUMNS}};
    for (int i = 0; i < 2; i++) {
        problem p = {0};
        MUST(pla_data_from_arrays(&arrays[i], &arrays[!i], &p.data, &error));
        check_training(
            i ? "floats to bytes" : "bytes to floats", &p,
            (pla_model_options){TANH, .task = PLA_TASK_REGRESSION},
            (pla_train_options){"backprop", .optimizer = "sgd", .epochs = 2, .batch = 16});
        free_problem(&p);
    }
}

/* ---- Prediction ---- */

static double *predict_on(const char *device, const pla_model *model, const problem *p,
                          pla_score *score) {
    pla_predictor *predictor = NULL;
    double *outputs = calloc(p->rows * p->classes, sizeof *outputs);
    MUST(pla_predictor_create(model, &(pla_predict_options){.device = device}, &predictor, &error));
    MUST(pla_predict(predictor, p->data, outputs, NULL, &error));
    MUST(pla_evaluate(predictor, p->data, score, &error));
    pla_predictor_free(predictor);
    return outputs;
}

static pla_model *through_a_file(pla_model *model) {
    char path[] = "/tmp/plastica-test-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    pla_model *loaded = NULL;
    MUST(pla_model_save(model, path, &error));
    MUST(pla_model_load(path, &loaded, &error));
    assert_int_equal(remove(path), 0);
    return loaded;
}

/* `model` runs on `own`, and its file on `other`. */
static void check_answers(pla_model *model, const problem *p, const char *own, const char *other) {
    pla_model *loaded = through_a_file(model);
    pla_score wanted_score = {0}, score = {0};
    double *wanted = predict_on(own, model, p, &wanted_score);
    double *outputs = predict_on(other, loaded, p, &score);
    for (size_t i = 0; i < p->rows * p->classes; i++)
        NEAR(outputs[i], wanted[i], 2e-6);
    NEAR(score.loss, wanted_score.loss, 1e-5);
    NEAR(score.accuracy, wanted_score.accuracy, 1e-3);
    free(wanted);
    free(outputs);
    pla_model_free(loaded);
}

static void a_model_file_answers_alike_on_both_devices(void **state) {
    (void)state;
    need_device();
    const char *const devices[] = {"cpu", "cuda"};
    const int classes[] = {2, 5, 40};
    for (size_t i = 0; i < PLA_COUNT(classes); i++) {
        problem p = make_problem(4001, 30, classes[i], 0.5);
        pla_model *model = make_model(&p, "dense 50, gelu, dense 20, tanh", NULL);
        train(model, &p, (pla_train_options){.epochs = 1, .device = devices[i % 2]});
        check_answers(model, &p, devices[i % 2], devices[!(i % 2)]);
        pla_model_free(model);
        free_problem(&p);
    }
}

static void the_step_activation_predicts(void **state) {
    (void)state;
    need_device();
    problem p = make_problem(1, 30, 2, 1), all = make_problem(9, 30, 2, 1);
    pla_model *model = make_model(&all, "dense 11, step", NULL);
    check_answers(model, &p, "cpu", "cuda");
    pla_model_free(model);
    free_problem(&p);
    free_problem(&all);
}

/* ---- Programs that no rule writes ---- */

/* Runs `program`, which has neither sources nor external tensors, and gives what it tallied. */
static double tally_of(pla_program program, pla_feed feed) {
    pla_runner *runner = NULL;
    double tally = NAN;
    MUST(make_runner("cuda", program, &runner, &error));
    if (runner)
        MUST(runner->run(runner, &feed, &tally, &error));
    pla_runner_free(runner);
    return tally;
}

static void long_loops_nest(void **state) {
    (void)state;
    need_device();
    pla_program program = pla_program_start(1);
    pla_tensor count = pla_new_tensor(&program, PLA_STATE, 1, 1);
    const int times[] = {2, 5000, 3};
    for (size_t i = 0; i < PLA_COUNT(times); i++) {
        pla_repeat(&program, times[i]);
        PLA_MAP(&program, PLA_ADD, .out = count, .in = {count, PLA_ONE});
    }
    for (size_t i = 0; i < PLA_COUNT(times); i++)
        pla_end_repeat(&program);
    pla_tally(&program, count);
    NEAR(tally_of(program, (pla_feed){(uint32_t[]){0}, .count = 1}), 2 * (1 + 5000 * (1 + 3)), 0);
}

static void a_long_feed_keeps_its_scalars_in_step(void **state) {
    (void)state;
    need_device();
    enum { STEPS = 2500, SLOT = 3 };
    static const uint32_t rows[STEPS];
    static float scalars[STEPS][PLA_FED_SCALARS];
    for (int i = 0; i < STEPS; i++)
        scalars[i][SLOT] = (float)i;
    pla_program program = pla_program_start(1);
    pla_tally(&program, pla_fed(&program, SLOT));
    NEAR(tally_of(program, (pla_feed){rows, STEPS, .scalars = scalars[0]}),
         0.5 * STEPS * (STEPS - 1), 0);
}

static void too_large_a_step_is_a_clear_error(void **state) {
    (void)state;
    need_device();
    pla_program program = pla_program_start(1);
    pla_tally(&program, pla_new_tensor(&program, PLA_STATE, 1 << 19, 1 << 20));
    pla_runner *runner;
    MUST_FAIL(make_runner("cuda", program, &runner, &error), PLA_ERROR_MEMORY,
              "out of memory on the GPU");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_absent_device_is_a_clear_error),
        cmocka_unit_test(an_unknown_device_is_refused),
#ifdef PLA_HAS_CUDA_PLANNER
        cmocka_unit_test(every_formula_compiles),
        cmocka_unit_test(a_call_without_a_kernel_is_refused_by_name),
        cmocka_unit_test(longer_steps_need_no_more_memory_or_kernels),
#endif
        cmocka_unit_test(backprop_trains_as_on_the_processor),
        cmocka_unit_test(pc_trains_as_on_the_processor),
        cmocka_unit_test(scaled_bytes_and_floats_are_gathered),
        cmocka_unit_test(a_model_file_answers_alike_on_both_devices),
        cmocka_unit_test(the_step_activation_predicts),
        cmocka_unit_test(long_loops_nest),
        cmocka_unit_test(a_long_feed_keeps_its_scalars_in_step),
        cmocka_unit_test(too_large_a_step_is_a_clear_error),
    };
    return RUN_GPU_TESTS(tests, argc, argv);
}
