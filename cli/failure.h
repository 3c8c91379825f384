/* The command fails as the library does: with a status, and one line that `main` prints. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <plastica.h>

void set_error(pla_error *error, pla_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts `place` before the message in `error`, unless the message names it already. */
void locate_error(pla_error *error, const char *place);

#define FAIL(error, status, ...) (set_error(error, status, __VA_ARGS__), (status))
#define WRONG_CALL(error, ...) FAIL(error, PLA_ERROR_OPTION, __VA_ARGS__)
#define OUT_OF_MEMORY(error) FAIL(error, PLA_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        pla_status tried = (call);                                                                 \
        if (tried != PLA_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* Passes `status` on. A fault in the data gets `path` as its place. */
static inline pla_status about_data(const char *path, pla_status status, pla_error *error) {
    if (status == PLA_ERROR_DATA)
        locate_error(error, path);
    return status;
}

#endif
