/* Reporting a failure to the caller. */
#ifndef PLA_BASE_STATUS_H
#define PLA_BASE_STATUS_H

#include "plastica.h"

/* Leaves the message in `error`, if there is one, on a single line. */
PLA_API void pla_report(pla_error *error, pla_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports, and has the value `status`: return PLA_FAIL(error, PLA_ERROR_DATA, "%s is empty", path)
 */
#define PLA_FAIL(error, status, ...) (pla_report(error, status, __VA_ARGS__), (status))
#define PLA_OUT_OF_MEMORY(error) PLA_FAIL(error, PLA_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define PLA_TRY(call)                                                                              \
    do {                                                                                           \
        pla_status tried = (call);                                                                 \
        if (tried != PLA_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#define PLA_COUNT(array) (sizeof(array) / sizeof(array)[0])

#endif
