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

/* Gives words to the targets of `pla_data_from_arrays`, which must be one column of integers: label
 * i is then words[i]. The words must outlive the data set, and have no spaces around them. */
PLA_API pla_status pla_data_name_labels(pla_data *data, const char *const *words, size_t count,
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
    /* "fan-in" (default), "he", "glorot", "lecun", "zero", "uniform:LIMIT" or "normal:DEVIATION" */
    const char *init;
    pla_task task;
    bool unscaled; /* take numeric inputs and targets as they are */
    uint64_t seed;
    /* All the labels, if the data may lack some; NULL ends. The model sorts them. */
    const char *const *classes;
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

/* ---- Rules of your own (docs/rules.md) ----
 *
 * A rule writes down one training step, once, as calls on tensors that have no values yet. The
 * library then plans that step and runs it. The layers are numbered from 1, and 0 is the input. A
 * hidden layer's *value* is taken before its activation, and its *activity* after. Errors are
 * descent directions: a weight changes by +rate * activityᵀ error.
 *
 * A wrong call does no harm: it, and later ones that would make a tensor or a pass,
 * return PLA_NONE or NULL, and
 * pla_trainer_create fails with its message. */

typedef struct pla_step pla_step;
typedef struct pla_pass pla_pass; /* the values of all layers; lives as long as the step */
typedef int pla_tensor;
enum { PLA_NONE = 0 };

/* What a rule needs of every op in a net. */
enum { PLA_NEEDS_SLOPES = 1 };

typedef struct {
    pla_rule_info info;
    void (*write)(pla_step *step, void *context);
    void *context;
    unsigned needs;
    double epsilon; /* the optimiser's: well below the rule's smallest changes; default 1e-8 */
} pla_rule;

PLA_API int pla_step_layers(const pla_step *step);
PLA_API pla_tensor pla_step_input(const pla_step *step);  /* [batch, inputs], transformed */
PLA_API pla_tensor pla_step_target(const pla_step *step); /* [batch, outputs]; classes one-hot */
PLA_API pla_tensor pla_step_weight(pla_step *step, int layer);
PLA_API pla_tensor pla_step_bias(pla_step *step, int layer);

/* The value of the rule's option number `index`. */
PLA_API double pla_step_option(pla_step *step, size_t index);

/* `*rows` is 0 for a tensor that has one row for each sample of the batch. */
PLA_API void pla_step_shape(pla_step *step, pla_tensor tensor, size_t *rows, size_t *columns);

/* Refuses to train, for this reason. */
PLA_API void pla_step_fail(pla_step *step, const char *reason);

/* The message of the first wrong call, or NULL. */
PLA_API const char *pla_step_failure(const pla_step *step);

/* Passes. In the first, each layer takes the value that the one before predicts for it. In the
 * second, layer l has values[l], for l from 0 to the last hidden layer, or where that is PLA_NONE,
 * its prediction. In the third, it has its value in `base` plus moves[l], which may be PLA_NONE. */
PLA_API const pla_pass *pla_step_forward(pla_step *step, pla_tensor input);
PLA_API const pla_pass *pla_step_clamp(pla_step *step, const pla_tensor *values);
PLA_API const pla_pass *pla_step_move(pla_step *step, const pla_pass *base,
                                      const pla_tensor *moves);

PLA_API pla_tensor pla_step_value(pla_step *step, const pla_pass *pass, int layer);
PLA_API pla_tensor pla_step_activity(pla_step *step, const pla_pass *pass, int layer);
PLA_API pla_tensor pla_step_prediction(pla_step *step, const pla_pass *pass, int layer);

/* How the prediction of `layer` would change under `moves`, with all its digits however small they
 * are. PLA_NONE if they do not reach it. */
PLA_API pla_tensor pla_step_prediction_change(pla_step *step, const pla_pass *base, int layer,
                                              const pla_tensor *moves);

/* The error of the model's loss at this prediction of the output. `pla_step_observe` also counts
 * that loss as the step's; `pla_step_tally` adds every element of any tensor to it. */
PLA_API pla_tensor pla_step_error(pla_step *step, pla_tensor prediction);
PLA_API pla_tensor pla_step_observe(pla_step *step, pla_tensor prediction);
PLA_API void pla_step_tally(pla_step *step, pla_tensor losses);

/* From the error of a layer's value to that of the layer before: (error feedback) * slope.
 * `feedback` is shaped like the transposed weight, which PLA_NONE stands for. An error of PLA_NONE
 * is zero, here and below. */
PLA_API pla_tensor pla_step_send_back(pla_step *step, const pla_pass *pass, int layer,
                                      pla_tensor error, pla_tensor feedback);

/* From the error of a hidden layer's activity to that of its value: error * slope. */
PLA_API pla_tensor pla_step_through_activation(pla_step *step, const pla_pass *pass, int layer,
                                               pla_tensor error);

/* The layer's fixed random matrix, shaped like its transposed weight. */
PLA_API pla_tensor pla_step_feedback(pla_step *step, int layer);

/* Adds to the changes of the layer's weight and bias, from its error and its input in `pass`. */
PLA_API void pla_step_accumulate(pla_step *step, const pla_pass *pass, int layer, pla_tensor error);

/* Adds `change`, a sum over the batch, to that of a weight, a bias or a kept tensor. */
PLA_API void pla_step_learn(pla_step *step, pla_tensor weight, pla_tensor change);

/* Hands the changes gathered so far to the optimiser. AdamW's correction for its start counts
 * steps, not these calls, so a rule that applies several times a step begins with longer strides.
 */
PLA_API void pla_step_apply(pla_step *step);

/* A tensor that lasts from step to step. It starts from `values` [rows, columns], or if that is
 * NULL, from the initialiser `init`, or from zero. */
PLA_API pla_tensor pla_step_keep(pla_step *step, const char *name, size_t rows, size_t columns,
                                 const char *init, const float *values);

/* An element-wise formula of up to three tensors, such as "x * sigmoid(y) - 0.5". It may use
 * numbers, + - * /, the comparisons < and > (which give 0 or 1), brackets, max(a, b), min(a, b),
 * where(a, b, c) (b if a > 0, else c), abs, sign, sqrt, exp, log, softplus, step, sigmoid, tanh,
 * relu and gelu. A single row, column or element stands for as many as are needed, and the
 * result has the shape of all three. exp is flat beyond ±87, and softplus is 0 below -17. */
PLA_API pla_tensor pla_step_compute(pla_step *step, const char *formula, pla_tensor x, pla_tensor y,
                                    pla_tensor z);

typedef enum { PLA_PLAIN, PLA_RIGHT_TRANSPOSED, PLA_LEFT_TRANSPOSED } pla_product_form;

/* left × right, left × rightᵀ or leftᵀ × right. Only in the last may `right` be per sample. */
PLA_API pla_tensor pla_step_product(pla_step *step, pla_product_form form, pla_tensor left,
                                    pla_tensor right);

/* Sums as NumPy's: axis 0 leaves one row, and axis 1 one column. */
PLA_API pla_tensor pla_step_sum(pla_step *step, pla_tensor tensor, int axis);
PLA_API pla_tensor pla_step_log_softmax(pla_step *step, pla_tensor tensor);

/* A copy of `first` that can be assigned to, as can weights and kept tensors. */
PLA_API pla_tensor pla_step_variable(pla_step *step, pla_tensor first);
PLA_API void pla_step_assign(pla_step *step, pla_tensor variable, pla_tensor value);

/* The calls between these two run `times` times, at least once. Changes that are gathered inside a
 * loop must be applied inside it. */
PLA_API void pla_step_repeat(pla_step *step, size_t times);
PLA_API void pla_step_end_repeat(pla_step *step);

/* Fills `result` from those of inputs[3] that have values. False stops training, with an error. */
typedef bool pla_step_callback(const pla_view *inputs, const pla_view *result, void *context);

/* Calls your own code at each step, for what the calls above cannot say. `rows` is as for
 * pla_step_shape. Such a step runs on the calling thread alone. */
PLA_API pla_tensor pla_step_call(pla_step *step, pla_step_callback *callback, void *context,
                                 pla_tensor x, pla_tensor y, pla_tensor z, size_t rows,
                                 size_t columns);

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
    double decay;                /* all but biases shrink by rate * decay a step; default 0 */
    double clip;                 /* the most that the whole change's norm may be; default none */
    double warmup;               /* the share of the steps over which the rate rises; default 0 */
    size_t epochs, batch;        /* the defaults depend on the number of rows */
    bool in_order;               /* do not shuffle the rows */
    uint64_t seed;
    int threads;        /* the most to use; a small step uses one */
    const char *device; /* "cpu" (default) or "cuda" */

    const pla_rule *own_rule;    /* in place of `rule`; its names must outlive the trainer */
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
 * end of an epoch the model's weights are current, and it may predict with them or change them. */
typedef bool pla_progress_callback(const pla_progress *progress, void *context);

/* Plans the training of `model` on `data`, which must both outlive the trainer. Refuses a rule that
 * cannot train this network. `data` is NULL for a trainer that is only fed. */
PLA_API pla_status pla_trainer_create(pla_model *model, const pla_data *data,
                                      const pla_train_options *options, pla_trainer **trainer,
                                      pla_error *error);

/* Runs the epochs that are left; after PLA_STOPPED another call goes on from there. After
 * PLA_ERROR_DIVERGED the model has the weights that it had before the trainer was created.
 * After any failure, later calls fail in the same way.
 * `callback` may be NULL. */
PLA_API pla_status pla_trainer_run(pla_trainer *trainer, pla_progress_callback *callback,
                                   void *context, pla_error *error);

typedef enum {
    PLA_FEED_EPOCH, /* one pass over the rows, in batches */
    PLA_FEED_STEP,  /* one step on all of them */
    PLA_FEED_TRIAL, /* the same, but all that the step changed is put back, save what is watched */
} pla_feed_mode;

/* Learns from more rows, at the constant `rate`, going on with the optimiser's and the rule's
 * state. It is for a trainer created without data, which takes row and class weights as they are,
 * where a run scales them to a mean of 1, and cannot be `balanced`. After PLA_ERROR_DIVERGED all is
 * as before the call. `loss`, the mean over the rows, and `callback` may be NULL. */
PLA_API pla_status pla_trainer_feed(pla_trainer *trainer, const pla_data *data, pla_feed_mode mode,
                                    pla_progress_callback *callback, void *context, double *loss,
                                    pla_error *error);

/* Changes the learning rate, from the next run or feed on. */
PLA_API pla_status pla_trainer_set_rate(pla_trainer *trainer, double rate, pla_error *error);

/* The options in force, with the defaults filled in and `threads` as used. Of a trainer that is
 * fed, `epochs` and `batch` stay as they were given. */
PLA_API const pla_train_options *pla_trainer_options(const pla_trainer *trainer);

/* The tensors that the trainer keeps; false past the last. What you write there between two calls
 * takes effect.
 * - The rule's: "layer2.weight.feedback", and those of pla_step_keep by their names.
 * - If it is fed, the optimiser's: "layer1.weight.mean" and "layer1.weight.mean_square".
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
    /* The target column of a table, by name or by number from 1 (default: the last); several, as
     * "a,b"; or the NumPy file that holds the targets of a NumPy file. */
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
