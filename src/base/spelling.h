/* How numbers and missing values are spelled in text. The locale changes nothing here. */
#ifndef PLA_BASE_SPELLING_H
#define PLA_BASE_SPELLING_H

#include "plastica.h"

enum { PLA_NUMBER_BYTES = 40 };

/* Whether all of `text` is a decimal number with this decimal mark, or an infinity. */
PLA_API bool pla_parse_number(const char *text, char mark, double *number);

/* The shortest of the usual forms that parses back to `number`. */
void pla_format_number(double number, char text[PLA_NUMBER_BYTES]);

/* Whether a model's JSON can hold `text`. NULL is not text. */
PLA_API bool pla_is_utf8(const char *text);

/* Order and equality of text, but for the case of ASCII letters. */
int pla_compare_letters(const char *a, const char *b);
bool pla_same_letters(const char *a, const char *b);

/* "", "NA", "?" and their like: a missing value in any column. */
PLA_API bool pla_means_missing(const char *text);

/* "None", "-" and their like: a missing value among numbers, but a fair category among words. */
PLA_API bool pla_is_placeholder(const char *word);

/* "1,234", "$5", "12%", "2.5 kg": a quantity that would be lost if it were taken for a category. */
bool pla_is_dressed_number(const char *word);

#endif
