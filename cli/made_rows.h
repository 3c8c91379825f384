/* Rows that a generative model drew or completed, as a table, an array or a sheet of pictures. */
#ifndef CLI_MADE_ROWS_H
#define CLI_MADE_ROWS_H

#include <jansson.h>
#include <plastica.h>

typedef struct {
    const pla_model *model;
    const json_t *description;
    size_t count;
    double *values;   /* [count, pla_model_row_values] */
    int32_t *classes; /* [count] */
    size_t across;    /* the pictures in a line of the sheet; 0 for a square */
} made_rows;

/* Before the work starts: whether the model's rows can take the format that `path` names. */
pla_status made_rows_check(const made_rows *rows, const char *path, pla_error *error);

/* A NULL path is standard output, and CSV. */
pla_status made_rows_write(const made_rows *rows, const char *path, pla_error *error);

#endif
