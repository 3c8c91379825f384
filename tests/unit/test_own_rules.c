/* What users write themselves: formulas and rules. */
#include "problem.h"

#define NET "dense 20, tanh, dense 7, tanh"

static void formulas_can_restate_the_built_in_activation_and_loss(void **state) {
    (void)state;
    problem p = make_problem(23, 6, 3, 1);
    for (size_t rule = 0; deep_rule(rule); rule++) {
        pla_model *built_in = make_model(&p, "dense 20, tanh", "squared");
        pla_model *custom = make_model(
            &p, "dense 20, custom(2 * sigmoid(max(x + x, -99)) - 1; 1 - tanh(x) * tanh(x))",
            "custom((x - y) * (x - y) / 2; x - y)");
        pla_train_options options = {deep_rule(rule), .optimizer = "sgd", .epochs = 5};
        train(built_in, &p, options);
        train(custom, &p, options);
        NEAR(distance(built_in, custom), 0, 2e-6);
        pla_model_free(built_in);
        pla_model_free(custom);
    }
    const char *wrong[][2] = {{"custom(x +)", "character 4"},
                              {"custom(y)", "not given"},
                              {"custom(sin(x))", "unknown function 'sin'"},
                              {"custom(max(x))", "expected ','"},
                              {"custom(x; 1 2)", "expected an operator"},
                              {"custom(x", "must end in"}};
    pla_model *model = NULL;
    for (size_t i = 0; i < PLA_COUNT(wrong); i++)
        MUST_FAIL(
            pla_model_create(p.data, &(pla_model_options){.net = wrong[i][0]}, &model, &error),
            PLA_ERROR_OPTION, wrong[i][1]);
    free_problem(&p);
}

/* Makes a few calls with arguments drawn at random, most of them wrong. */
static void write_nonsense(pla_step *step, void *context) {
    pla_random *stream = context;
    const pla_pass *pass = pla_step_forward(step, pla_step_input(step));
    pla_tensor known[16] = {pla_step_input(step),
                            pla_step_target(step),
                            pla_step_weight(step, 2),
                            pla_step_bias(step, 1),
                            pla_step_activity(step, pass, 1),
                            pla_step_keep(step, "kept", 7, 20, "he", NULL)};
    for (int count = 6, end = between(stream, 7, 10); count < end; count++) {
#define ANY                                                                                        \
    (between(stream, 0, 30) ? known[between(stream, 0, count - 1)] : between(stream, -3, 60))
        pla_tensor x = ANY, y = ANY;
        int layer = between(stream, 0, 4), small = between(stream, 0, 2);
        known[count] = x;
        switch (between(stream, 0, 10)) {
        case 0:
            known[count] = pla_step_compute(step, "tanh(x * y) / 9", x, y, PLA_NONE);
            break;
        case 1:
            known[count] = pla_step_product(step, (pla_product_form)small, x, y);
            break;
        case 2:
            known[count] = pla_step_sum(step, x, small);
            break;
        case 3:
            known[count] = pla_step_send_back(step, pass, layer, x, small ? PLA_NONE : y);
            break;
        case 4:
            known[count] = pla_step_variable(step, pla_step_log_softmax(step, x));
            break;
        case 5:
            pla_step_assign(step, x, y);
            break;
        case 6:
            pla_step_accumulate(step, pass, layer, x);
            break;
        case 7:
            pla_step_learn(step, x, y);
            break;
        case 8:
            pla_step_repeat(step, (size_t)small);
            break;
        case 9:
            pla_step_end_repeat(step);
            break;
        default:
            pass = pla_step_move(step, pass, (pla_tensor[]){x, y, PLA_NONE});
            break;
        }
        if (small)
            pla_step_tally(step, known[count]);
    }
    pla_step_apply(step);
}

static void any_rule_is_either_run_or_refused_with_a_reason(void **state) {
    (void)state;
    problem p = make_problem(9, 6, 3, 1);
    pla_random stream = seeded(2);
    pla_rule rule = {.info = {.name = "nonsense"}, .write = write_nonsense, .context = &stream};
    int run = 0, refused = 0;
    for (int i = 0; i < 1500; i++) {
        pla_model *model = make_model(&p, NET, NULL);
        pla_trainer *trainer = NULL;
        pla_error error;
        pla_train_options options = {.own_rule = &rule, .epochs = 1, .batch = 5, .watch = i % 2};
        if (pla_trainer_create(model, p.data, &options, &trainer, &error) == PLA_OK) {
            run += pla_trainer_run(trainer, NULL, NULL, &error) == PLA_OK;
        } else {
            assert_int_equal(error.status, PLA_ERROR_OPTION);
            refused += strncmp(error.message, "nonsense: ", 10) == 0;
        }
        pla_trainer_free(trainer);
        pla_model_free(model);
    }
    assert_true(run > 50 && refused > 500);
    free_problem(&p);
}

static bool fail_at_the_third_step(const pla_view *inputs, const pla_view *result, void *calls) {
    (void)inputs;
    result->values[0] = 1e9f;
    return ++*(int *)calls != 3;
}

static void write_callback(pla_step *step, void *calls) {
    pla_step_tally(step, pla_step_call(step, fail_at_the_third_step, calls, PLA_NONE, PLA_NONE,
                                       PLA_NONE, 1, 1));
}

/* Its own loss is huge, which is no sign of divergence. */
static void a_run_whose_callback_failed_stays_failed(void **state) {
    (void)state;
    problem p = make_problem(9, 6, 3, 1);
    pla_model *model = make_model(&p, NET, NULL);
    int calls = 0;
    pla_rule rule = {.info = {.name = "calling"}, .write = write_callback, .context = &calls};
    pla_trainer *trainer = NULL;
    MUST(pla_trainer_create(model, p.data, &(pla_train_options){.own_rule = &rule}, &trainer,
                            &error));
    for (int run = 0; run < 2; run++)
        MUST_FAIL(pla_trainer_run(trainer, NULL, NULL, &error), PLA_ERROR_DATA, "callback failed");
    assert_int_equal(calls, 3);
    pla_trainer_free(trainer);
    pla_model_free(model);
    free_problem(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_can_restate_the_built_in_activation_and_loss),
        cmocka_unit_test(any_rule_is_either_run_or_refused_with_a_reason),
        cmocka_unit_test(a_run_whose_callback_failed_stays_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
