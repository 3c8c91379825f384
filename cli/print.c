#include "print.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "failure.h"

void mask_controls(char *text) {
    char *kept = text;
    for (const unsigned char *c = (unsigned char *)text; *c; c++) {
        bool wide = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f; /* U+0080 to U+009F in UTF-8 */
        *kept++ = (char)(wide || *c < ' ' || *c == 0x7f ? '?' : *c);
        c += wide;
    }
    *kept = '\0';
}

void print_text(FILE *stream, const char *format, ...) {
    char text[1024]; /* longer text is cut: this is for people, and must work without memory */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    mask_controls(text);
    (void)fputs(text, stream);
}

json_t *real_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

pla_status print_json(json_t *object, pla_error *error) {
    char *text = json_dumps(object, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(object);
    if (!text)
        return OUT_OF_MEMORY(error);
    (void)puts(text);
    free(text);
    return PLA_OK;
}
