/* Comparisons, probes and traces from C, for the sanitizers to see too. */
#include "problem.h"

static const pla_contender contenders[] = {
    {.rule = "backprop"}, {.rule = "fa"}, {.rule = "ipc"}, {.rule = "perceptron"}};

static pla_compare_options small_comparison(int threads) {
    static const char *const grid[] = {"rate=0.001,0.01", "ipc.steps=2,3", NULL};
    return (pla_compare_options){contenders,
                                 PLA_COUNT(contenders),
                                 .model = {.net = "dense 6, tanh", .unscaled = true},
                                 .training = {.epochs = 2, .batch = 8, .threads = threads},
                                 .grid = grid,
                                 .seeds = 2,
                                 .curves = true};
}

static void the_standings_do_not_depend_on_the_threads(void **state) {
    (void)state;
    problem p = make_problem(40, 5, 3, 1);
    pla_comparison *made[2];
    for (int i = 0; i < 2; i++) {
        pla_compare_options options = small_comparison(1 + 3 * i);
        MUST(pla_compare(p.data, &options, NULL, NULL, &made[i], &error));
    }
    for (size_t i = 0; i < 3; i++) {
        const pla_standing *a = pla_comparison_standing(made[0], i),
                           *b = pla_comparison_standing(made[1], i);
        assert_int_equal(a->seeds, 2);
        assert_string_equal(a->chosen, b->chosen);
        assert_true(a->loss.mean == b->loss.mean && a->loss.spread > 0);
        assert_true(a->angle.mean == b->angle.mean);
    }
    NEAR(pla_comparison_standing(made[0], 0)->angle.mean, 0, 1e-3);
    assert_non_null(strstr(pla_comparison_standing(made[0], 3)->failure, "hidden layer"));
    assert_null(pla_comparison_standing(made[0], 4));
    for (pla_comparison_form form = PLA_FORM_TABLE; form <= PLA_FORM_CURVES; form++) {
        char *text = pla_comparison_text(made[1], form);
        assert_non_null(strstr(text, "ipc"));
        free(text);
    }
    pla_comparison_free(made[0]);
    pla_comparison_free(made[1]);
    free_problem(&p);
}

static bool until_some_is_done(double done, size_t runs, void *context) {
    (void)runs, (void)context;
    return done == 0;
}

static void a_callback_stops_the_runs(void **state) {
    (void)state;
    problem p = make_problem(40, 5, 3, 1);
    pla_compare_options options = small_comparison(2);
    options.contenders = (pla_contender[]){{.rule = "perceptron"}, {.rule = "ipc"}};
    options.contender_count = 2;
    options.training.epochs = 1000000000;
    pla_comparison *comparison;
    MUST_FAIL(pla_compare(p.data, &options, until_some_is_done, NULL, &comparison, &error),
              PLA_STOPPED, "stopped");
    assert_string_equal(pla_comparison_standing(comparison, 1)->failure, "stopped");
    pla_comparison_free(comparison);
    free_problem(&p);
}

static void a_fed_trainer_is_probed_and_traced_on_given_rows(void **state) {
    (void)state;
    problem p = make_problem(4, 2, 3, 1);
    pla_model *model = make_model(&p, "dense 2, tanh", NULL);
    pla_trainer *trainer;
    const char *const settings[] = {"steps=3", NULL};
    MUST(pla_trainer_create(model, NULL, &(pla_train_options){"pc", settings, .watch = true},
                            &trainer, &error));
    MUST_FAIL(pla_trainer_probe(trainer, NULL, &error), PLA_ERROR_OPTION, "no data");
    MUST(pla_trainer_probe(trainer, p.data, &error));
    const pla_reading *readings;
    size_t count = pla_trainer_readings(trainer, &readings), energies = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(readings[i].name, "energy") == 0)
            assert_int_equal(readings[i].round, energies++);
    assert_int_equal(energies, 4);
    assert_int_equal(pla_trainer_readings(trainer, &readings), 0);
    char *text;
    MUST(pla_trainer_trace(trainer, p.data, &text, &error));
    assert_non_null(strstr(text, "layer1.weight change"));
    free(text);
    pla_trainer_free(trainer);
    pla_model_free(model);
    free_problem(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_standings_do_not_depend_on_the_threads),
        cmocka_unit_test(a_callback_stops_the_runs),
        cmocka_unit_test(a_fed_trainer_is_probed_and_traced_on_given_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
