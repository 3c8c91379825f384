/* Strict readers of the values of options. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <plastica.h>

/* Stores what `text` says in `value` and returns NULL, or returns what `text` should have been. */
typedef const char *value_reader(const char *text, void *value);

enum { MOST_LISTED = 64 };

typedef struct {
    const char *items[MOST_LISTED + 1]; /* NULL ends */
    size_t count;
} text_list;

typedef struct {
    int items[MOST_LISTED + 1]; /* 0 ends */
} layer_list;

typedef enum { UNANSWERED, NO, YES } answer;

value_reader read_flag;        /* bool */
value_reader read_text;        /* const char *, which may be empty */
value_reader read_name;        /* const char *, which may not */
value_reader read_listed;      /* text_list: each use of the option adds to it */
value_reader read_count;       /* size_t, from 1 */
value_reader read_layers;      /* layer_list, as in 1,2 */
value_reader read_threads;     /* int, from 1 */
value_reader read_seed;        /* uint64_t */
value_reader read_positive;    /* double */
value_reader read_nonnegative; /* double */
value_reader read_share;       /* double, in [0, 1) */
value_reader read_answer;      /* answer */
value_reader read_task;        /* pla_task */

/* Whether all of `text` is a finite decimal number, such as -1.5e3. */
bool parse_number(const char *text, double *number);

/* Reads the digits that `text` starts with. Returns what follows them, or NULL if there are none
 * or they overflow. */
const char *parse_digits(const char *text, uint64_t *number);

#endif
