#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

void pla_report(pla_error *error, pla_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    /* Messages quote users' text, which may hold line breaks or terminal escapes. */
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
}

const char *pla_version(void) {
    return PLA_VERSION;
}
