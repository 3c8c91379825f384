/* plastica train: fits a model, scores it once, and saves it. */
#include <math.h>
#include <string.h>

#include "clock.h"
#include "description.h"
#include "failure.h"
#include "output.h"
#include "print.h"
#include "progress.h"
#include "recipe.h"
#include "score.h"
#include "trial.h"

static const double usual_validation = 0.2;

typedef struct {
    recipe asked;
    const char *test_path;                  /* NULL if there is no test data */
    pla_data *all, *kept, *held_out, *test; /* the last three may be NULL */
    pla_model *model;
    json_t *untrained; /* its description */
    pla_trainer *trainer;
    double seconds;
} training_run;

/* The rows that the score is on. */
typedef struct {
    const pla_data *data;
    const char *path, *name;
} scored_part;

static const pla_data *training_rows(const training_run *job) {
    return job->kept ? job->kept : job->all;
}

static scored_part part_to_score(const training_run *job) {
    if (job->test)
        return (scored_part){job->test, job->test_path, "test"};
    if (job->held_out)
        return (scored_part){job->held_out, job->asked.data_path, "validation"};
    return (scored_part){training_rows(job), job->asked.data_path, "training"};
}

static pla_status score_part(const training_run *job, pla_score *score, pla_error *error) {
    scored_part part = part_to_score(job);
    pla_predict_options where = {job->asked.training.threads, job->asked.training.device};
    return score_model(job->model, part.data, part.path, where, score, error);
}

static pla_status check_output(const recipe *asked, pla_error *error) {
    if (output_is_stream(asked->output_path))
        return FAIL(error, PLA_ERROR_SYSTEM, "cannot write %s: a model needs a regular file",
                    asked->output_path);
    const char *inputs[] = {asked->data_path, asked->target, asked->test_path, asked->test_target};
    return output_check(asked->output_path, inputs, sizeof inputs / sizeof *inputs, error);
}

static pla_status read_and_split(training_run *job, pla_error *error) {
    const recipe *asked = &job->asked;
    pla_read_options options = {.target = asked->target, .weight = asked->weight};
    TRY(pla_data_read(asked->data_path, &options, &job->all, error));
    /* The held-out rows either stop the training early, or stand in for test data. */
    bool stops_early = asked->training.patience > 0;
    job->test_path = asked->test_path;
    if (!job->test_path && (stops_early || !(asked->validation > 0)) &&
        pla_data_has_test_part(asked->data_path))
        job->test_path = asked->data_path;
    double share = isnan(asked->validation) ? usual_validation : asked->validation;
    if ((job->test_path && !stops_early) || share == 0)
        return PLA_OK;
    TRY(pla_data_split(job->all, asked->model.task, share, asked->training.seed, &job->kept,
                       &job->held_out, error));
    if (stops_early && !job->held_out)
        return FAIL(error, PLA_ERROR_DATA, "%s has no row to spare, and --patience needs some",
                    asked->data_path);
    return PLA_OK;
}

static pla_status create_model(training_run *job, pla_error *error) {
    TRY(read_and_split(job, error));
    TRY(pla_model_create(training_rows(job), &job->asked.model, &job->model, error));
    return description_of(job->model, &job->untrained, error);
}

/* Scores the untrained model too, so that data that does not fit it fails before training. */
static pla_status read_test(training_run *job, pla_error *error) {
    pla_score unused;
    TRY(trial_data_read(job->model, job->test_path, job->asked.test_target, &job->test, error));
    return score_part(job, &unused, error);
}

static void print_plan(const training_run *job) {
    description_print(stderr, job->untrained, true);
    const pla_train_options *used = pla_trainer_options(job->trainer);
    size_t rows = pla_data_rows(training_rows(job));
    char where[32];
    if (used->device && strcmp(used->device, "cpu") != 0)
        (void)snprintf(where, sizeof where, "on %s", used->device);
    else
        (void)snprintf(where, sizeof where, "%d thread%s", used->threads,
                       plural((size_t)used->threads));
    print_line(stderr, "%-11s %s on %zu row%s: %zu epoch%s, batch %zu, %s at %g, %s", "training",
               used->rule, rows, plural(rows), used->epochs, plural(used->epochs), used->batch,
               used->optimizer, used->rate, where);
}

static pla_status fit(training_run *job, pla_error *error) {
    const recipe *asked = &job->asked;
    pla_train_options options = asked->training;
    options.validation = options.patience ? job->held_out : NULL;
    double started = clock_seconds();
    pla_status status =
        pla_trainer_create(job->model, training_rows(job), &options, &job->trainer, error);
    TRY(about_data(asked->data_path, status, error));
    if (!asked->quiet)
        print_plan(job);
    description_warn_of_case(job->untrained, asked->data_path);
    progress_display display = progress_start(pla_model_task(job->model));
    status = pla_trainer_run(job->trainer, asked->quiet ? NULL : progress_show, &display, error);
    job->seconds = clock_seconds() - started;
    progress_end(&display, status == PLA_OK);
    return status;
}

typedef struct {
    size_t rows; /* those with a target and a weight */
    size_t epochs;
} work_done;

static pla_status find_work_done(const pla_model *model, work_done *done, pla_error *error) {
    json_t *description;
    TRY(description_of(model, &description, error));
    const json_t *training = json_object_get(description, "training");
    *done = (work_done){count_at(training, "rows"), count_at(training, "epochs_run")};
    json_decref(description);
    return PLA_OK;
}

static json_t *result_to_json(const training_run *job, const pla_score *score, work_done done) {
    const pla_train_options *used = pla_trainer_options(job->trainer);
    json_t *result = score_to_json(job->model, score, job->seconds);
    /* clang-format off */
    json_t *details = json_pack("{s:s, s:I, s:s, s:I, s:I, s:I, s:f, s:i}",
                                "scored", part_to_score(job).name,
                                "training_rows", (json_int_t)done.rows,
                                "rule", used->rule,
                                "epochs", (json_int_t)used->epochs,
                                "epochs_run", (json_int_t)done.epochs,
                                "batch", (json_int_t)used->batch,
                                "rate", used->rate,
                                "threads", used->threads);
    /* clang-format on */
    if (json_object_update_new(result, details) == 0)
        return result;
    json_decref(result);
    return NULL;
}

/* A split holds out only rows that can be scored, so the training rows hold all the others. */
static void print_remarks(const training_run *job, const pla_score *score, work_done done) {
    const char *path = job->asked.data_path;
    size_t unused = pla_data_rows(training_rows(job)) - done.rows;
    bool weighted = job->asked.weight != NULL;
    pla_remarks own = {.unseen_categories = job->test ? 0 : score->remarks.unseen_categories,
                       .rows_without_target = weighted ? 0 : unused};
    remarks_print(&own, path);
    if (weighted && unused)
        print_line(stderr, "warning: %s: left out %zu row%s of weight 0 or without a target", path,
                   unused, plural(unused));
    if (job->test)
        remarks_print(&score->remarks, job->test_path);
}

static pla_status report(const training_run *job, const pla_score *score, pla_error *error) {
    work_done done;
    TRY(find_work_done(job->model, &done, error));
    print_remarks(job, score, done);
    if (job->asked.json)
        return print_json(result_to_json(job, score, done), error);
    if (job->asked.training.patience)
        printf("ran %zu of %zu epochs\n", done.epochs, pla_trainer_options(job->trainer)->epochs);
    score_print(job->model, score, part_to_score(job).name, job->seconds);
    return PLA_OK;
}

static pla_status train(training_run *job, command_line *line, pla_error *error) {
    const recipe *asked = &job->asked;
    TRY(recipe_read(line, &job->asked, error));
    if (asked->output_path)
        TRY(check_output(asked, error));
    TRY(about_data(asked->data_path, create_model(job, error), error));
    if (job->test_path)
        TRY(read_test(job, error));
    TRY(fit(job, error));
    if (asked->output_path)
        TRY(pla_model_save(job->model, asked->output_path, error));
    pla_score score;
    TRY(score_part(job, &score, error));
    return report(job, &score, error);
}

static pla_status run(command_line *line, pla_error *error) {
    training_run job = {0};
    pla_status status = train(&job, line, error);
    pla_trainer_free(job.trainer);
    json_decref(job.untrained);
    pla_model_free(job.model);
    pla_data_free(job.test);
    pla_data_free(job.held_out);
    pla_data_free(job.kept);
    pla_data_free(job.all);
    recipe_free(&job.asked);
    return status;
}

const command train_command = {
    .name = "train",
    .summary = "Train a network on a table, a NumPy file, a folder of IDX files or task:NAME",
    .example = "plastica train penguins.csv --target species --rule fa -o penguins.safetensors",
    .operands = {"DATA"},
    .run = run,
};
