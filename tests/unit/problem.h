/* Random problems, and models trained on them through the public interface. */
#ifndef TESTS_PROBLEM_H
#define TESTS_PROBLEM_H

#include <stdlib.h>

#include "checks.h"

typedef struct {
    size_t rows, inputs, classes;
    float *x;
    int32_t *labels;
    pla_data *data;
} problem;

static inline problem make_problem(int rows, int inputs, int classes, double density) {
    problem p = {(size_t)rows, (size_t)inputs, .classes = (size_t)classes};
    pla_random stream = seeded(1);
    p.x = malloc(p.rows * p.inputs * sizeof *p.x);
    p.labels = malloc(p.rows * sizeof *p.labels);
    for (size_t i = 0; i < p.rows * p.inputs; i++)
        p.x[i] = sample(&stream, density);
    for (int r = 0; r < rows; r++)
        p.labels[r] = r % classes;
    MUST(pla_data_from_arrays(&(pla_array){p.x, PLA_FLOAT32, p.rows, p.inputs},
                              &(pla_array){p.labels, PLA_INT32, p.rows, 1}, &p.data, &error));
    return p;
}

static inline void free_problem(problem *p) {
    pla_data_free(p->data);
    free(p->x);
    free(p->labels);
}

static inline pla_model *make_model(const problem *p, const char *net, const char *loss) {
    pla_model *model = NULL;
    pla_model_options options = {net, loss, .unscaled = true};
    MUST(pla_model_create(p->data, &options, &model, &error));
    return model;
}

/* The built-in rules that can train hidden layers; NULL past the last. */
static inline const char *deep_rule(size_t index) {
    for (size_t i = 0; pla_rule_at(i); i++)
        if (!pla_rule_at(i)->defaults.net && index-- == 0)
            return pla_rule_at(i)->name;
    return NULL;
}

/* Returns the number of threads that it took. */
static inline int train(pla_model *model, const problem *p, pla_train_options options) {
    pla_trainer *trainer = NULL;
    MUST(pla_trainer_create(model, p->data, &options, &trainer, &error));
    MUST(pla_trainer_run(trainer, NULL, NULL, &error));
    int threads = pla_trainer_options(trainer)->threads;
    pla_trainer_free(trainer);
    return threads;
}

/* The Euclidean distance between two models' weights. */
static inline double distance(pla_model *a, pla_model *b) {
    double sum = 0;
    pla_view u, v;
    for (size_t i = 0; pla_model_tensor(a, i, &u) && pla_model_tensor(b, i, &v); i++)
        for (size_t r = 0; r < u.rows; r++)
            for (size_t c = 0; c < u.columns; c++)
                sum += pow((double)u.values[r * u.stride + c] - v.values[r * v.stride + c], 2);
    return sqrt(sum);
}

#endif
