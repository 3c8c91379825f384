#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "0123456789+-.eE")] && isfinite(*number);
}

const char *parse_digits(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && errno == 0 ? end : NULL;
}

static bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    const char *rest = parse_digits(text, number);
    return rest && !*rest && *number >= least && *number <= most;
}

const char *read_flag(const char *text, void *value) {
    (void)text;
    *(bool *)value = true;
    return NULL;
}

const char *read_text(const char *text, void *value) {
    *(const char **)value = text;
    return NULL;
}

const char *read_name(const char *text, void *value) {
    return *text ? read_text(text, value) : "a name";
}

const char *read_listed(const char *text, void *value) {
    text_list *list = value;
    if (list->count == MOST_LISTED)
        return "no more values";
    list->items[list->count++] = text;
    return NULL;
}

const char *read_count(const char *text, void *value) {
    uint64_t number;
    if (!parse_whole(text, 1, SIZE_MAX, &number))
        return "a whole number from 1";
    *(size_t *)value = (size_t)number;
    return NULL;
}

const char *read_layers(const char *text, void *value) {
    layer_list *list = value;
    *list = (layer_list){0};
    for (size_t count = 0; count < MOST_LISTED; count++, text++) {
        uint64_t layer;
        text = parse_digits(text, &layer);
        if (!text || layer == 0 || layer > INT_MAX || (*text && *text != ','))
            break;
        list->items[count] = (int)layer;
        if (!*text)
            return NULL;
    }
    return "the numbers of layers from 1, as in 1,2";
}

const char *read_threads(const char *text, void *value) {
    size_t count = 0;
    const char *wanted = read_count(text, &count);
    *(int *)value = count < INT_MAX ? (int)count : INT_MAX;
    return wanted;
}

const char *read_seed(const char *text, void *value) {
    return parse_whole(text, 0, UINT64_MAX, value) ? NULL : "a whole number from 0 to 2^64 - 1";
}

const char *read_positive(const char *text, void *value) {
    double *number = value;
    return parse_number(text, number) && *number > 0 ? NULL : "a number above 0";
}

const char *read_nonnegative(const char *text, void *value) {
    double *number = value;
    return parse_number(text, number) && *number >= 0 ? NULL : "a number from 0";
}

const char *read_share(const char *text, void *value) {
    double *share = value;
    return parse_number(text, share) && *share >= 0 && *share < 1 ? NULL
                                                                  : "a number from 0 to below 1";
}

const char *read_answer(const char *text, void *value) {
    bool yes = strcmp(text, "yes") == 0;
    *(answer *)value = yes ? YES : NO;
    return yes || strcmp(text, "no") == 0 ? NULL : "yes or no";
}

const char *read_task(const char *text, void *value) {
    bool classes = strcmp(text, "classes") == 0;
    if (!classes && strcmp(text, "regression") != 0)
        return "classes or regression";
    *(pla_task *)value = classes ? PLA_TASK_CLASSES : PLA_TASK_REGRESSION;
    return NULL;
}
