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
    bool test_part;     /* of a folder that has both: the test part instead of the training part */
    const char *text;   /* a table's column of short texts, which is then its only input */
    /* Of an array, as in pla_shape_options. Of a file of characters, "text" or "columns". */
    const char *layout;
    size_t height, width; /* that picture files are brought to; by default their median size */
    bool unlabelled; /* a table has no target unless one is named, and a folder needs no classes */
} pla_read_options;

/* Reads a table, a NumPy file, a text, "task:NAME", or a folder: of IDX or CIFAR files, of a folder
 * of pictures for each class, or of a file of short texts for each class (docs/data.md). */
PLA_API pla_status pla_data_read(const char *path, const pla_read_options *options, pla_data **data,
                                 pla_error *error);

/* Whether `path` is a folder with both a training and a test part. */
PLA_API bool pla_data_has_test_part(const char *path);

#endif
