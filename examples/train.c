/* Trains a network by predictive coding on a data file or a built-in task, and scores it on rows
 * that training never saw.
 *
 *     cc train.c $(pkg-config --cflags --libs plastica-formats) -o train
 *     ./train task:spirals
 */
#include <stdio.h>

#include <plastica.h>

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "task:spirals";
    pla_model_options network = {.net = "dense 64, relu, dense 64, relu", .task = PLA_TASK_CLASSES};
    pla_train_options options = {.rule = "pc", .settings = (const char *[]){"steps=8", NULL}};

    pla_data *data = NULL, *training = NULL, *held_out = NULL;
    pla_model *model = NULL;
    pla_trainer *trainer = NULL;
    pla_predictor *predictor = NULL;
    pla_score score;
    pla_error error;

    /* PLA_OK is zero, so the first failure ends the chain. */
    bool failed = pla_data_read(path, NULL, &data, &error) ||
                  pla_data_split(data, network.task, 0.2, 0, &training, &held_out, &error) ||
                  pla_model_create(training, &network, &model, &error) ||
                  pla_trainer_create(model, training, &options, &trainer, &error) ||
                  pla_trainer_run(trainer, NULL, NULL, &error) ||
                  pla_predictor_create(model, NULL, &predictor, &error) ||
                  pla_evaluate(predictor, held_out ? held_out : training, &score, &error);
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    else
        printf("accuracy %.3f on %zu rows\n", score.accuracy, score.rows);

    pla_predictor_free(predictor);
    pla_trainer_free(trainer);
    pla_model_free(model);
    pla_data_free(held_out);
    pla_data_free(training);
    pla_data_free(data);
    return failed;
}
