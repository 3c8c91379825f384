/* What a trainer offers beyond a plain run: feeds, trials, weights, frozen layers, early stopping.
 */
#include "problem.h"

#define NET "dense 20, tanh, dense 7, tanh"

static pla_view find(pla_trainer *trainer, const char *name) {
    pla_view view = {0};
    for (size_t i = 0; pla_trainer_tensor(trainer, i, &view); i++)
        if (strcmp(view.name, name) == 0)
            return view;
    fail_msg("no tensor is called %s", name);
    abort();
}

static pla_data *some_rows(const problem *p, size_t first, size_t count) {
    pla_data *data = NULL;
    MUST(pla_data_from_arrays(&(pla_array){p->x + first * p->inputs, PLA_FLOAT32, count, p->inputs},
                              &(pla_array){p->labels + first, PLA_INT32, count, 1}, &data, &error));
    return data;
}

static void feeds_add_up_to_a_run_whatever_is_tried_between_them(void **state) {
    (void)state;
    problem p = make_problem(23, 6, 3, 1);
    for (size_t rule = 0; deep_rule(rule); rule++) {
        pla_train_options options = {
            deep_rule(rule),        (const char *[]){"kolen-pollack.shared-decay=0", NULL},
            .schedule = "constant", .epochs = 1,
            .rate = 2e-3,           .batch = 5,
            .in_order = true};
        pla_model *run = make_model(&p, NET, NULL), *fed = make_model(&p, NET, NULL);
        train(run, &p, options);
        pla_trainer *trainer = NULL;
        MUST(pla_trainer_create(fed, NULL, &options, &trainer, &error));
        pla_data *parts[] = {some_rows(&p, 0, 5), some_rows(&p, 5, 15), some_rows(&p, 20, 3)};
        for (size_t i = 0; i < PLA_COUNT(parts); i++) {
            MUST(pla_trainer_feed(trainer, p.data, PLA_FEED_TRIAL, NULL, NULL, NULL, &error));
            MUST(pla_trainer_set_rate(trainer, 1e20, &error));
            MUST_FAIL(pla_trainer_feed(trainer, p.data, PLA_FEED_EPOCH, NULL, NULL, NULL, &error),
                      PLA_ERROR_DIVERGED, "diverged");
            MUST(pla_trainer_set_rate(trainer, 2e-3, &error));
            MUST(pla_trainer_feed(trainer, parts[i], i == 1 ? PLA_FEED_EPOCH : PLA_FEED_STEP, NULL,
                                  NULL, NULL, &error));
            pla_data_free(parts[i]);
        }
        NEAR(distance(run, fed), 0, 1e-6);
        pla_trainer_free(trainer);
        pla_model_free(run);
        pla_model_free(fed);
    }
    free_problem(&p);
}

static void a_slow_blow_up_over_many_feeds_is_caught(void **state) {
    (void)state;
    problem p = make_problem(20, 3, 3, 1);
    pla_model *model = make_model(&p, "", "squared");
    pla_trainer *trainer = NULL;
    MUST(pla_trainer_create(model, NULL, &(pla_train_options){.optimizer = "sgd", .rate = 3},
                            &trainer, &error));
    double loss = 0;
    for (int i = 0; i < 1000 && pla_trainer_feed(trainer, p.data, PLA_FEED_STEP, NULL, NULL, &loss,
                                                 NULL) == PLA_OK;
         i++)
        continue;
    assert_true(loss > 10 && loss < 1e5);
    pla_trainer_free(trainer);
    pla_model_free(model);
    free_problem(&p);
}

/* Under plain SGD, a weight of 4 is four times the rate. */
static void a_fed_row_counts_by_its_weight_even_alone(void **state) {
    (void)state;
    problem p = make_problem(3, 6, 3, 1);
    pla_data *row = some_rows(&p, 1, 1);
    const pla_train_options options[] = {
        {.optimizer = "sgd", .rate = 0.4},
        {.optimizer = "sgd", .rate = 0.1, .class_weights = (double[]){0, 4, 1}}};
    pla_model *models[] = {make_model(&p, NET, NULL), make_model(&p, NET, NULL)};
    for (int i = 0; i < 2; i++) {
        pla_trainer *trainer = NULL;
        MUST(pla_trainer_create(models[i], NULL, &options[i], &trainer, &error));
        MUST(pla_trainer_feed(trainer, row, PLA_FEED_STEP, NULL, NULL, NULL, &error));
        pla_trainer_free(trainer);
    }
    NEAR(distance(models[0], models[1]), 0, 1e-6);
    pla_model_free(models[0]);
    pla_model_free(models[1]);
    pla_data_free(row);
    free_problem(&p);
}

static void the_watched_change_is_the_activity_times_the_error(void **state) {
    (void)state;
    problem p = make_problem(9, 6, 3, 1);
    pla_model *model = make_model(&p, NET, NULL);
    pla_trainer *trainer = NULL;
    MUST(pla_trainer_create(model, NULL, &(pla_train_options){"pc", .watch = true}, &trainer,
                            &error));
    for (int round = 0; round < 2; round++)
        MUST(pla_trainer_feed(trainer, p.data, PLA_FEED_STEP, NULL, NULL, NULL, &error));
    pla_view h = find(trainer, "layer1.activity"), e = find(trainer, "layer2.error");
    pla_view change = find(trainer, "layer2.weight.change");
    assert_int_equal(h.rows, 9);
    for (size_t i = 0; i < 20; i++)
        for (size_t j = 0; j < 7; j++) {
            double sum = 0;
            for (size_t r = 0; r < h.rows; r++)
                sum += (double)h.values[r * h.stride + i] * e.values[r * e.stride + j];
            assert_true(sum != 0);
            NEAR(change.values[i * change.stride + j], sum / 9, 1e-7);
        }
    pla_trainer_free(trainer);
    pla_model_free(model);
    free_problem(&p);
}

/* With one batch of all rows, a weight of 2 is the row twice. */
static void weights_count_as_repeated_rows(void **state) {
    (void)state;
    problem p = make_problem(4, 6, 3, 1),
            twice = make_problem(6, 6, 3, 1); /* labels 0 1 2 0 (1 2) */
    memcpy(twice.x + 4 * p.inputs, twice.x + p.inputs, 2 * p.inputs * sizeof(float));
    const pla_train_options plain = {.epochs = 5, .optimizer = "sgd"};
    pla_model *repeated = make_model(&p, NET, NULL);
    train(repeated, &twice, plain);
    enum { BY_CLASS, BALANCED, BY_ROW };
    for (int way = BY_CLASS; way <= BY_ROW; way++) {
        pla_train_options options = plain;
        options.class_weights = way == BY_CLASS ? (double[]){3, 6, 6} : NULL;
        options.balanced = way == BALANCED;
        if (way == BY_ROW)
            MUST(pla_data_set_weights(p.data, (double[]){1, 2, 2, 1}, &error));
        pla_model *weighted = make_model(&p, NET, NULL);
        train(weighted, &p, options);
        NEAR(distance(weighted, repeated), 0, 1e-6);
        pla_model_free(weighted);
    }
    pla_model_free(repeated);
    free_problem(&p);
    free_problem(&twice);
}

static void frozen_layers_stay_as_they_are(void **state) {
    (void)state;
    problem p = make_problem(9, 6, 3, 1);
    pla_model *first = make_model(&p, NET, NULL), *model = make_model(&p, NET, NULL);
    train(model, &p, (pla_train_options){.epochs = 3, .decay = 0.1, .frozen = (int[]){2, 0}});
    pla_view before, after;
    for (size_t i = 0; pla_model_tensor(first, i, &before) && pla_model_tensor(model, i, &after);
         i++)
        assert_int_equal(before.values[0] == after.values[0],
                         strncmp(after.name, "layer2", 6) == 0);
    pla_model_free(first);
    pla_model_free(model);
    free_problem(&p);
}

typedef struct {
    double least_loss;
    size_t best_epoch, last_epoch;
} history;

static bool note_epoch(const pla_progress *progress, void *context) {
    history *seen = context;
    if (progress->validation && progress->validation->loss < seen->least_loss)
        *seen = (history){progress->validation->loss, .best_epoch = progress->epoch};
    seen->last_epoch = progress->epoch;
    return true;
}

static void early_stopping_ends_at_the_best_epoch(void **state) {
    (void)state;
    problem p = make_problem(60, 6, 3, 1); /* noise, so learning it makes the other rows worse */
    pla_data *training = some_rows(&p, 0, 30), *held_out = some_rows(&p, 30, 30);
    pla_model *model = make_model(&p, NET, NULL);
    pla_trainer *trainer = NULL;
    pla_train_options options = {.epochs = 1000, .validation = held_out, .patience = 4};
    MUST(pla_trainer_create(model, training, &options, &trainer, &error));
    history seen = {.least_loss = INFINITY};
    MUST(pla_trainer_run(trainer, note_epoch, &seen, &error));
    assert_int_equal(seen.last_epoch, seen.best_epoch + 4);
    pla_predictor *predictor = NULL;
    pla_score score;
    MUST(pla_predictor_create(model, NULL, &predictor, &error));
    MUST(pla_evaluate(predictor, held_out, &score, &error));
    NEAR(score.loss, seen.least_loss, 0);
    pla_predictor_free(predictor);
    pla_trainer_free(trainer);
    pla_model_free(model);
    pla_data_free(training);
    pla_data_free(held_out);
    free_problem(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(feeds_add_up_to_a_run_whatever_is_tried_between_them),
        cmocka_unit_test(a_slow_blow_up_over_many_feeds_is_caught),
        cmocka_unit_test(a_fed_row_counts_by_its_weight_even_alone),
        cmocka_unit_test(the_watched_change_is_the_activity_times_the_error),
        cmocka_unit_test(weights_count_as_repeated_rows),
        cmocka_unit_test(frozen_layers_stay_as_they_are),
        cmocka_unit_test(early_stopping_ends_at_the_best_epoch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
