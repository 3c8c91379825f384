/* Files of data: link with libplastica-formats. */
#ifndef PLASTICA_FORMATS_H
#define PLASTICA_FORMATS_H

#include "model.h"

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

#endif
