#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void set_error(pla_error *error, pla_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void locate_error(pla_error *error, const char *place) {
    pla_error cause = *error;
    if (!strstr(cause.message, place))
        set_error(error, cause.status, "%s: %s", place, cause.message);
}
