/* plastica predict: a saved model's answers, as CSV. */
#include <stdlib.h>
#include <unistd.h>

#include "cell.h"
#include "command.h"
#include "description.h"
#include "failure.h"
#include "output.h"
#include "score.h"
#include "trial.h"

typedef struct {
    const char *model_path, *data_path, *output_path;
    pla_predict_options where;
    pla_model *model;
    json_t *description;
    pla_data *data;
    pla_predictor *predictor;
    size_t rows, columns;
    double *outputs; /* [rows, columns] */
} prediction;

/* Writes and frees `cell`, which is NULL if memory ran out. */
static bool write_cell(FILE *stream, const char *before, char *cell) {
    bool written = cell && fprintf(stream, "%s%s", before, cell) >= 0;
    free(cell);
    return written;
}

static size_t likeliest(const double *probabilities, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (probabilities[i] > probabilities[best])
            best = i;
    return best;
}

static bool write_classes(FILE *stream, const void *content) {
    const prediction *job = content;
    bool terminal = isatty(fileno(stream));
    const char *heading = description_class_column(job->description);
    bool written = write_cell(stream, "", cell_format(terminal, "%s", heading));
    for (size_t c = 0; written && c < job->columns; c++) {
        const char *label = pla_model_output_name(job->model, c);
        written = write_cell(stream, ",", cell_format(terminal, "p(%s)", label));
    }
    for (size_t r = 0; written && r < job->rows; r++) {
        const double *row = job->outputs + r * job->columns;
        const char *label = pla_model_output_name(job->model, likeliest(row, job->columns));
        written = write_cell(stream, "\n", cell_format(terminal, "%s", label));
        for (size_t c = 0; written && c < job->columns; c++)
            written = fprintf(stream, ",%.6g", row[c]) >= 0;
    }
    return written && fputc('\n', stream) != EOF;
}

static bool write_values(FILE *stream, const void *content) {
    const prediction *job = content;
    bool terminal = isatty(fileno(stream)), written = true;
    for (size_t c = 0; written && c < job->columns; c++) {
        const char *name = pla_model_output_name(job->model, c);
        written = write_cell(stream, c ? "," : "", cell_format(terminal, "%s", name));
    }
    for (size_t i = 0; written && i < job->rows * job->columns; i++)
        written = fprintf(stream, "%c%.10g", i % job->columns ? ',' : '\n', job->outputs[i]) >= 0;
    return written && fputc('\n', stream) != EOF;
}

static pla_status compute(prediction *job, pla_error *error) {
    job->rows = pla_data_rows(job->data);
    job->columns = pla_model_outputs(job->model);
    job->outputs = calloc(job->rows, job->columns * sizeof *job->outputs);
    if (!job->outputs)
        return OUT_OF_MEMORY(error);
    pla_remarks remarks;
    TRY(pla_predictor_create(job->model, &job->where, &job->predictor, error));
    TRY(about_data(job->data_path,
                   pla_predict(job->predictor, job->data, job->outputs, &remarks, error), error));
    remarks_print(&remarks, job->data_path);
    return PLA_OK;
}

static pla_status predict(prediction *job, pla_error *error) {
    const char *inputs[] = {job->model_path, job->data_path};
    if (job->output_path)
        TRY(output_check(job->output_path, inputs, sizeof inputs / sizeof *inputs, error));
    TRY(pla_model_load(job->model_path, &job->model, error));
    TRY(description_of(job->model, &job->description, error));
    TRY(trial_data_read(job->model, job->data_path, NULL, &job->data, error));
    TRY(compute(job, error));
    bool classes = pla_model_task(job->model) == PLA_TASK_CLASSES;
    return output_write(job->output_path, classes ? write_classes : write_values, job, error);
}

static pla_status run(command_line *line, pla_error *error) {
    prediction job = {0};
    const option options[] = {
        {"output", "FILE", read_name, &job.output_path, "write here, not to standard output", 'o'},
        THREADS_OPTION(&job.where.threads),
        DEVICE_OPTION(&job.where.device),
        {0},
    };
    TRY(command_line_read(line, options, error));
    job.model_path = line->operands[0];
    job.data_path = line->operands[1];
    pla_status status = predict(&job, error);
    free(job.outputs);
    pla_predictor_free(job.predictor);
    pla_data_free(job.data);
    json_decref(job.description);
    pla_model_free(job.model);
    return status;
}

const command predict_command = {
    .name = "predict",
    .summary = "Write a model's prediction for each row of data, as CSV",
    .example = "plastica predict penguins.safetensors new-penguins.csv -o species.csv",
    .operands = {"MODEL", "DATA"},
    .run = run,
};
