/* Plastica: neural networks trained by any learning rule.
 *
 * The library never prints or exits and has no mutable globals. A call that can fail returns a
 * status and, if `error` is not NULL, leaves one line there that names the cause. Every `_free`
 * accepts NULL. In an options struct a zero or NULL field asks for the default, and a NULL struct
 * for all the defaults.
 *
 * Threads may share data sets and models while nobody trains or frees them. A trainer or a
 * predictor serves one caller at a time. */
#ifndef PLASTICA_H
#define PLASTICA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLA_VERSION "0.1.0"
#define PLA_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum {
    PLA_OK,
    PLA_ERROR_OPTION,   /* the call is wrong: an unknown name, a value out of range */
    PLA_ERROR_DATA,     /* a file or an array is malformed, or does not fit the model */
    PLA_ERROR_SYSTEM,   /* a file cannot be opened, read or written; a thread cannot start */
    PLA_ERROR_MEMORY,   /* the job is too large for this machine */
    PLA_ERROR_DIVERGED, /* the loss or the weights blew up */
    PLA_STOPPED,        /* the progress callback asked to stop */
} pla_status;

typedef struct {
    pla_status status;
    char message[512];
} pla_error;

/* ---- This build and this machine ---- */

PLA_API const char *pla_version(void);

/* The vector code in use: "avx512", "avx2", "neon" or "baseline". It is the best that the processor
 * runs, unless the environment variable PLASTICA_ISA names another. */
PLA_API pla_status pla_instruction_set(const char **name, pla_error *error);

/* The processors that the CPU affinity and the cgroup quota allow: the default thread count. */
PLA_API int pla_available_threads(void);

/* Writes `content` to `file`. False, with errno set, if it cannot. */
typedef bool pla_file_writer(FILE *file, const void *content);

/* Writes a file as models are written: `path` keeps its old content unless all of the new reached
 * the disk. A device or a pipe is written to directly. */
PLA_API pla_status pla_write_file(const char *path, pla_file_writer *writer, const void *content,
                                  pla_error *error);

/* ---- Data sets ---- */

typedef struct pla_data pla_data;

typedef enum { PLA_UINT8, PLA_INT32, PLA_INT64, PLA_FLOAT32, PLA_FLOAT64 } pla_type;

/* A row-major array with no gaps. NaN is a missing value. */
typedef struct {
    const void *values;
    pla_type type;
    size_t rows, columns;
} pla_array;

typedef enum { PLA_TASK_AUTO, PLA_TASK_CLASSES, PLA_TASK_REGRESSION } pla_task;

/* Wraps the caller's arrays, which must outlive the data set. `targets` is NULL for data that is
 * only predicted. Under PLA_TASK_AUTO one column of an integer type holds classes. */
PLA_API pla_status pla_data_from_arrays(const pla_array *inputs, const pla_array *targets,
                                        pla_data **data, pla_error *error);

/* A column of a table: numbers, with NaN for a missing one; or, if `numbers` is NULL, text, as an
 * index into `words` for each row, with a negative one for a missing cell. */
typedef struct {
    const char *name;
    const double *numbers;
    const int32_t *indices;
    const char *const *words;
    size_t word_count;
} pla_table_column;

/* Copies a table, which is then read as a file's would be. Its last `targets` columns, which may be
 * none, are to be predicted. */
PLA_API pla_status pla_data_from_table(const pla_table_column *columns, size_t count,
                                       size_t targets, size_t rows, pla_data **data,
                                       pla_error *error);

/* Makes each row count `weights[row]` times in training; a row of weight 0 is left out. They are
 * copied, and a later split keeps them. */
PLA_API pla_status pla_data_set_weights(pla_data *data, const double *weights, pla_error *error);

/* A built-in task: "and", "or", "nand", "xor" or "spirals". */
PLA_API pla_status pla_data_from_task(const char *name, pla_data **data, pla_error *error);

/* Holds out `share` of the rows at random, and the same share of each class. The parts refer to
 * `data`, which must outlive them. `*held_out` is NULL where no row can be spared, as in a truth
 * table. */
PLA_API pla_status pla_data_split(const pla_data *data, pla_task task, double share, uint64_t seed,
                                  pla_data **training, pla_data **held_out, pla_error *error);

PLA_API size_t pla_data_rows(const pla_data *data);
PLA_API void pla_data_free(pla_data *data);

/* ---- Models: a network, its weights, and the transforms of its inputs and targets ---- */

typedef struct pla_model pla_model;

typedef struct {
    /* The layers before the output layer, such as "dense 256, relu, dense 256, relu"; "" is a
     * single layer. The output layer is added, unless the text ends in `dense N` or places it with
     * the word `output`. `custom(VALUE; SLOPE)` is an activation given by two formulas of x (see
     * pla_step_compute); SLOPE need not be the true derivative. */
    const char *net;
    /* "squared", "cross-entropy", "binary-cross-entropy", or "custom(VALUE; SLOPE)": formulas of
     * the prediction x and the target y. */
    const char *loss;
    const char *init; /* "he", "glorot", "lecun", "zero", "uniform:LIMIT" or "normal:DEVIATION" */
    pla_task task;
    bool unscaled; /* take numeric inputs and targets as they are */
    uint64_t seed;
    const char *const *classes; /* all the labels, if the data may lack some; NULL ends */
} pla_model_options;

/* Fits the transforms to `training`, sizes the network to it, and draws the first weights. */
PLA_API pla_status pla_model_create(const pla_data *training, const pla_model_options *options,
                                    pla_model **model, pla_error *error);

/* Writes a safetensors file. `path` keeps its old content unless the whole model was written. */
PLA_API pla_status pla_model_save(const pla_model *model, const char *path, pla_error *error);
PLA_API pla_status pla_model_load(const char *path, pla_model **model, pla_error *error);
PLA_API void pla_model_free(pla_model *model);

/* PLA_TASK_CLASSES or PLA_TASK_REGRESSION. */
PLA_API pla_task pla_model_task(const pla_model *model);

/* The numbers predicted for each row: a value for each target, or a score for each class. Under the
 * default losses the scores are probabilities. */
PLA_API size_t pla_model_outputs(const pla_model *model);

/* The label of that class, or the name of that target. */
PLA_API const char *pla_model_output_name(const pla_model *model, size_t output);

/* The model as one JSON object (docs/model-file.md), or NULL if memory ran out. Call `free`. */
PLA_API char *pla_model_describe(const pla_model *model);

/* A window on a tensor: element (r, c) is values[r * stride + c]. It lives as long as its owner. */
typedef struct {
    const char *name;
    float *values;
    size_t rows, columns, stride;
} pla_view;

/* The weights in order: "layer1.weight" [inputs, units], "layer1.bias" [1, units], and so on.
 * False past the last. */
PLA_API bool pla_model_tensor(pla_model *model, size_t index, pla_view *view);

/* ---- Rules ---- */

typedef struct {
    const char *name, *summary;
    double initial, least, most;
    bool whole; /* takes whole numbers only */
} pla_rule_option;

typedef struct {
    const char *name, *summary;
    const pla_rule_option *options;
    size_t option_count;
} pla_rule_info;

/* The built-in rules; NULL past the last. */
PLA_API const pla_rule_info *pla_rule_at(size_t index);

/* ---- Training ---- */

/* What a data set held that the model had to work around. */
typedef struct {
    size_t unseen_categories;   /* cells with a category that training never saw */
    size_t rows_without_target; /* left out of a score */
} pla_remarks;

typedef struct {
    size_t rows;     /* those scored */
    double loss;     /* the mean over rows, on scaled targets */
    double accuracy; /* classes: from 0 to 1 */
    double rmse, r2; /* regression, in the targets' units; r2 is NaN for a constant target */
    pla_remarks remarks;
} pla_score;

typedef struct pla_trainer pla_trainer;

typedef struct {
    const char *rule;            /* default "backprop" */
    const char *const *settings; /* the rule's options, "steps=20" or "pc.steps=20"; NULL ends */
    const char *optimizer;       /* "adamw" (default), "sgd" or "rmsprop" */
    const char *schedule;        /* "cosine" (default), "constant", "linear" or "step" */
    double rate;                 /* the learning rate at its highest */
    double momentum;             /* of "sgd" and "rmsprop"; default 0 */
    double decay;                /* weights shrink by rate * decay a step; default 0 */
    double clip;                 /* the most that the whole change's norm may be; default none */
    double warmup;               /* the share of the steps over which the rate rises; default 0 */
    size_t epochs, batch;        /* the defaults depend on the number of rows */
    bool in_order;               /* do not shuffle the rows */
    uint64_t seed;
    int threads;        /* the most to use; a small step uses one */
    const char *device; /* "cpu" (default) or "cuda" */

    const void *own_rule;    /* in place of `rule`; its names must outlive the trainer */
    const int *frozen;           /* layers whose weights stay as they are; 0 ends */
    const double *class_weights; /* [pla_model_outputs]: how much each class's rows count */
    bool balanced;               /* every class counts the same in all, however few its rows */
    const pla_data *validation;  /* scored after each epoch; must outlive the trainer */
    size_t patience; /* stop after so many epochs without a lower validation loss, at the best */
    bool watch;      /* keep each step's activities, errors and changes for pla_trainer_tensor */
} pla_train_options;

/* Checks the names and ranges in `options`, so that a wrong call fails before data is read. */
PLA_API pla_status pla_train_options_check(const pla_train_options *options, pla_error *error);

typedef struct {
    size_t epoch, epochs; /* the running epoch, from 1 */
    size_t step, steps;   /* the steps done, and those of the whole run */
    double loss;          /* the mean over the rows of this epoch so far */
    bool epoch_ended;
    const pla_score *validation; /* at the end of an epoch, if there is such data; else NULL */
} pla_progress;

/* Called after each epoch, and many times a second within a long one. Return false to stop. At the
 * end of an epoch the model's weights are current, and it may predict with them. */
typedef bool pla_progress_callback(const pla_progress *progress, void *context);

/* Plans the training of `model` on `data`, which must both outlive the trainer. Refuses a rule that
 * cannot train this network. `data` is NULL for a trainer that is only fed. */
PLA_API pla_status pla_trainer_create(pla_model *model, const pla_data *data,
                                      const pla_train_options *options, pla_trainer **trainer,
                                      pla_error *error);

/* Runs the epochs that are left; after PLA_STOPPED another call goes on from there. After
 * PLA_ERROR_DIVERGED the model has the weights that it had before the trainer was created.
 * `callback` may be NULL. */
PLA_API pla_status pla_trainer_run(pla_trainer *trainer, pla_progress_callback *callback,
                                   void *context, pla_error *error);

typedef enum {
    PLA_FEED_EPOCH, /* one pass over the rows, in batches */
    PLA_FEED_STEP,  /* one step on all of them */
    PLA_FEED_TRIAL, /* the same, but all that the step changed is put back, save what is watched */
} pla_feed_mode;

/* Learns from more rows, at the constant `rate`, going on with the optimiser's and the rule's
 * state. It is for a trainer created without data. After PLA_ERROR_DIVERGED all is as before the
 * call. `loss`, the mean over the rows, and `callback` may be NULL. */
PLA_API pla_status pla_trainer_feed(pla_trainer *trainer, const pla_data *data, pla_feed_mode mode,
                                    pla_progress_callback *callback, void *context, double *loss,
                                    pla_error *error);

/* Changes the learning rate, from the next run or feed on. */
PLA_API pla_status pla_trainer_set_rate(pla_trainer *trainer, double rate, pla_error *error);

/* The options in force, with the defaults filled in and `threads` as used. */
PLA_API const pla_train_options *pla_trainer_options(const pla_trainer *trainer);

/* The tensors that the trainer keeps; false past the last. What you write there between two calls
 * takes effect.
 * - The rule's: "layer2.weight.feedback", and those of pla_step_keep by their names.
 * - The optimiser's: "layer1.weight.mean" and "layer1.weight.mean_square".
 * - With `watch`, the last step's "layer1.activity" and "layer1.error" [rows, units], as the rule
 *   accumulated them (a larger batch moves these), and "layer1.weight.change": the mean descent
 *   direction that the rule handed to the optimiser. */
PLA_API bool pla_trainer_tensor(pla_trainer *trainer, size_t index, pla_view *view);
PLA_API void pla_trainer_free(pla_trainer *trainer);

/* ---- Prediction ---- */

typedef struct pla_predictor pla_predictor;

typedef struct {
    int threads;
    const char *device;
} pla_predict_options;

/* A workspace for running `model`, which must outlive it. It sees later changes to the weights. */
PLA_API pla_status pla_predictor_create(const pla_model *model, const pla_predict_options *options,
                                        pla_predictor **predictor, pla_error *error);

/* Fills `outputs` [pla_data_rows, pla_model_outputs]. `remarks` may be NULL. */
PLA_API pla_status pla_predict(pla_predictor *predictor, const pla_data *data, double *outputs,
                               pla_remarks *remarks, pla_error *error);

/* The same for an array, which saves making a data set of it. */
PLA_API pla_status pla_predict_array(pla_predictor *predictor, const pla_array *inputs,
                                     double *outputs, pla_error *error);
PLA_API pla_status pla_evaluate(pla_predictor *predictor, const pla_data *data, pla_score *score,
                                pla_error *error);
PLA_API void pla_predictor_free(pla_predictor *predictor);

/* ---- Files of data: link with libplastica-formats ---- */

typedef struct {
    /* The target column of a table, by name or by number from 1 (default: the last), or the NumPy
     * file that holds the targets of a NumPy file. */
    const char *target;
    /* Read the data as this model's training data was read. The target may then be absent. */
    const pla_model *model;
    const char *weight; /* a table's column of row weights, which is then not an input */
    bool test_part;     /* of an IDX folder: the test files instead of the training files */
} pla_read_options;

/* Reads a table, a NumPy file, a folder of IDX files, or "task:NAME". */
PLA_API pla_status pla_data_read(const char *path, const pla_read_options *options, pla_data **data,
                                 pla_error *error);

/* Whether `path` is an IDX folder with both training and test files. */
PLA_API bool pla_data_has_test_part(const char *path);

#ifdef __cplusplus
}
#endif
#endif
