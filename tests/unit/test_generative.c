/* Settling and generative models, in every build of the kernels. */
#include "checks.h"

enum { ROWS = 200, COLUMNS = 3 };

/* Class 0 lies along (0, t, t), and class 1 along (5, t, −t). */
static pla_data *two_lines(double inputs[ROWS][COLUMNS], int32_t labels[ROWS]) {
    pla_random stream = seeded(0);
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row % 2;
        inputs[row][0] = 5 * labels[row] + 0.1 * pla_random_normal(&stream);
        inputs[row][1] = pla_random_normal(&stream);
        inputs[row][2] = labels[row] ? -inputs[row][1] : inputs[row][1];
    }
    pla_data *data;
    MUST(pla_data_from_arrays(&(pla_array){inputs, PLA_FLOAT64, ROWS, COLUMNS},
                              &(pla_array){labels, PLA_INT32, ROWS, 1}, &data, &error));
    return data;
}

/* With h = 2x and y = 3h, and x = 1 and y = 16 clamped, (h − 2)² + (16 − 3h)² is least at h = 5. */
static void a_chain_settles_in_either_direction(void **state) {
    (void)state;
    pla_data *data;
    pla_model *model;
    pla_settler *settler;
    pla_array one = {&(float){0}, PLA_FLOAT32, 1, 1};
    MUST(pla_data_from_arrays(&one, &one, &data, &error));
    MUST(pla_model_create(data, &(pla_model_options){.net = "dense 1, dense 1"}, &model, &error));
    pla_view view;
    for (size_t i = 0; pla_model_tensor(model, i, &view); i++)
        *view.values = (float[]){2, 0, 3, 0}[i];
    MUST(pla_settler_create(model, &(pla_settle_options){.tolerance = 1e-6, .threads = 1}, &settler,
                            &error));

    float x[] = {1, NAN, 1}, h[3], y[] = {16, 18, NAN};
    pla_equilibrium found[3];
    MUST(pla_settler_run(settler, 3, (pla_layer_values[]){{x, x}, {NULL, h}, {y, y}}, found,
                         &error));
    NEAR(h[0], 5, 1e-4);
    NEAR(found[0].energy, 5, 1e-4);
    NEAR(x[1], 3, 1e-3);
    NEAR(y[2], 6, 1e-5);
    NEAR(found[2].distance, 0, 0);
    pla_settler_free(settler);
    pla_model_free(model);
    pla_data_free(data);
}

static void one_net_classifies_draws_and_completes(void **state) {
    (void)state;
    double inputs[ROWS][COLUMNS], gaps[][COLUMNS] = {{0, 1, NAN}, {5, 1, NAN}}, made[2][COLUMNS];
    int32_t labels[ROWS], classes[2];
    pla_data *data = two_lines(inputs, labels), *partial;
    pla_model *model;
    pla_trainer *trainer;
    pla_predictor *predictor;
    pla_settler *settler;
    pla_score score;
    MUST(pla_model_create(data, &(pla_model_options){"dense 48, relu", .generative = true}, &model,
                          &error));
    MUST(pla_trainer_create(model, data, &(pla_train_options){.threads = 1}, &trainer, &error));
    MUST(pla_trainer_run(trainer, NULL, NULL, &error));
    MUST(pla_predictor_create(model, &(pla_predict_options){.threads = 1}, &predictor, &error));
    MUST(pla_evaluate(predictor, data, &score, &error));
    NEAR(score.accuracy, 1, 0.02);

    MUST(pla_settler_create(model, &(pla_settle_options){.threads = 1}, &settler, &error));
    MUST(pla_data_from_arrays(&(pla_array){gaps, PLA_FLOAT64, 2, COLUMNS}, NULL, &partial, &error));
    MUST(pla_complete(settler, partial, NULL, made[0], classes, NULL, &error));
    assert_memory_equal(classes, labels, sizeof classes);
    assert_true(made[0][2] > 0.3 && made[1][2] < -0.3); /* estimates fall short of ±1 */
    MUST(pla_draw(settler, classes, 2, &(pla_draw_options){.spread = 0.01}, made[0], &error));
    NEAR(made[1][0] - made[0][0], 5, 0.3);
    MUST_FAIL(pla_draw(settler, &(int32_t){2}, 1, NULL, made[0], &error), PLA_ERROR_OPTION,
              "no class");
    pla_settler_free(settler);
    pla_predictor_free(predictor);
    pla_trainer_free(trainer);
    pla_model_free(model);
    pla_data_free(partial);
    pla_data_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_settles_in_either_direction),
        cmocka_unit_test(one_net_classifies_draws_and_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
