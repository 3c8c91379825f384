/* What the tests of data sets and of files share. */
#ifndef TEST_DATA_H
#define TEST_DATA_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/status.h"
#include "data/data.h"
#include "data/transform.h"

static pla_error error;

#define expect_near(value, expected) assert_true(fabs((double)(value) - (expected)) < 1e-5)

static inline void expect_ok(pla_status status) {
    if (status == PLA_OK)
        return;
    fail_msg("failed with: %s", error.message);
    abort(); /* cmocka does not declare that failing never returns */
}

static inline void expect_error(pla_status status, const char *words) {
    if (status == PLA_OK || !strstr(error.message, words))
        fail_msg("expected \"%s\", got: %s", words, status == PLA_OK ? "success" : error.message);
}

static inline double value_in(const pla_source *source, size_t row, size_t column) {
    size_t at = row * source->columns + column;
    float value = source->type == PLA_SOURCE_BYTES ? (float)((const uint8_t *)source->values)[at]
                                                   : ((const float *)source->values)[at];
    return source->offset ? (value - source->offset[column]) * source->scale[column] : value;
}

static inline double input(const pla_examples *examples, size_t example, size_t column) {
    return value_in(&examples->inputs, examples->rows[example], column);
}

static inline int32_t label(const pla_examples *examples, size_t example) {
    return ((const int32_t *)examples->targets.values)[examples->rows[example]];
}

typedef struct {
    pla_data *data;
    pla_transform *transform;
    char *json;
    pla_examples examples;
} fitted;

static inline char *to_text(const pla_transform *transform) {
    json_t *json = pla_transform_to_json(transform);
    char *text = json_dumps(json, 0);
    json_decref(json);
    assert_non_null(text);
    return text;
}

/* Takes `data`. The transform goes through its text before it is applied, as a saved one does. */
static inline fitted fit(pla_data *data, pla_task task) {
    fitted got = {.data = data};
    expect_ok(pla_transform_fit(data, &(pla_model_options){.task = task}, &got.transform, &error));
    got.json = to_text(got.transform);
    pla_transform_free(got.transform);
    json_t *json = json_loads(got.json, 0, NULL);
    expect_ok(pla_transform_from_json(json, &got.transform, &error));
    json_decref(json);
    char *again = to_text(got.transform);
    assert_string_equal(again, got.json);
    free(again);
    expect_ok(pla_transform_apply(got.transform, data, true, &got.examples, &error));
    return got;
}

static inline void release(fitted *got) {
    pla_examples_free(&got->examples);
    pla_transform_free(got->transform);
    pla_data_free(got->data);
    free(got->json);
}

#endif
