#include "base/spelling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/status.h"

#define DIGITS "0123456789"

enum { EXACT_DIGITS = 15, MOST_DIGITS = 400, MOST_EXPONENT = 100000, LONGEST_UNIT = 8 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

bool pla_is_utf8(const char *text) {
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

int pla_compare_letters(const char *a, const char *b) {
    for (; *a && lower(*a) == lower(*b); a++)
        b++;
    return lower(*a) - lower(*b);
}

bool pla_same_letters(const char *a, const char *b) {
    return pla_compare_letters(a, b) == 0;
}

static bool is_among(const char *text, const char *const *spellings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (pla_same_letters(text, spellings[i]))
            return true;
    return false;
}

/* Moves past the first of `prefixes` that `*text` starts with. */
static bool skip_any(const char **text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(*text, prefixes[i], strlen(prefixes[i])) == 0) {
            *text += strlen(prefixes[i]);
            return true;
        }
    return false;
}

/* Moves past a sign, and tells whether it was a minus, plain or typeset. */
static bool skip_sign(const char **text) {
    if (**text == '+' || **text == '-')
        return *(*text)++ == '-';
    return **text == '\xe2' && skip_any(text, (const char *const[]){"\u2212"}, 1);
}

static bool parse_exponent(const char *text, int *exponent) {
    bool negative = skip_sign(&text);
    const char *first = text;
    for (*exponent = 0; is_digit(*text); text++)
        if (*exponent < MOST_EXPONENT)
            *exponent = *exponent * 10 + (*text - '0');
    if (negative)
        *exponent = -*exponent;
    return text > first && !*text;
}

/* digits * 10^exponent, correctly rounded. Two exact doubles need only one operation (Clinger);
 * the rest go to strtod, with no decimal mark for the locale to disagree about. */
static double scaled(char *digits, int count, uint64_t whole, int exponent) {
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (count <= EXACT_DIGITS && abs(exponent) < (int)PLA_COUNT(tens))
        return exponent < 0 ? (double)whole / tens[-exponent] : (double)whole * tens[exponent];
    (void)snprintf(digits + count, PLA_NUMBER_BYTES, "e%d", exponent);
    return strtod(digits, NULL);
}

bool pla_parse_number(const char *text, char mark, double *number) {
    double sign = skip_sign(&text) ? -1 : 1;
    if (lower(*text) == 'i') {
        *number = sign * INFINITY;
        return pla_same_letters(text, "inf") || pla_same_letters(text, "infinity");
    }
    char digits[MOST_DIGITS + PLA_NUMBER_BYTES];
    int count = 0, before_mark = -1, exponent = 0;
    uint64_t whole = 0;
    for (; count < MOST_DIGITS; text++) {
        if (is_digit(*text)) {
            digits[count++] = *text;
            whole = whole * 10 + (uint64_t)(*text - '0');
        } else if (*text == mark && before_mark < 0)
            before_mark = count;
        else
            break;
    }
    if (count == 0 || (*text && (lower(*text) != 'e' || !parse_exponent(text + 1, &exponent))))
        return false;
    if (before_mark >= 0)
        exponent -= count - before_mark;
    *number = sign * scaled(digits, count, whole, exponent);
    return true;
}

/* Replaces the locale's decimal mark, which may take several bytes. */
static void use_point(char *text) {
    char *mark = text + strspn(text, "-" DIGITS);
    char *fraction = mark + strcspn(mark, DIGITS);
    if (*mark == 'e' || !*fraction)
        return;
    *mark = '.';
    memmove(mark + 1, fraction, strlen(fraction) + 1);
}

void pla_format_number(double number, char text[PLA_NUMBER_BYTES]) {
    double parsed = NAN;
    for (int digits = EXACT_DIGITS; digits <= 17 && parsed != number; digits++) {
        (void)snprintf(text, PLA_NUMBER_BYTES, "%.*g", digits, number == 0 ? 0 : number);
        use_point(text);
        (void)pla_parse_number(text, '.', &parsed);
    }
}

bool pla_means_missing(const char *text) {
    static const char *const any_case[] = {"",     "?",    "n/a",  "nan", "-nan",
                                           "null", "#n/a", "<na>", "\\n"};
    return strcmp(text, "NA") == 0 || is_among(text, any_case, PLA_COUNT(any_case));
}

bool pla_is_placeholder(const char *word) {
    static const char *const spellings[] = {"-",  "--",   "\u2013", "\u2014", ".",      "..",
                                            "na", "n.a.", "none",   "nil",    "missing"};
    return is_among(word, spellings, PLA_COUNT(spellings));
}

static bool skip_symbol(const char **text) {
    static const char *const symbols[] = {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", "\u20a9",
                                          "%", "(",      ")",      "'",      "=\"",    "\""};
    return skip_any(text, symbols, PLA_COUNT(symbols));
}

static bool skip_space(const char **text) {
    static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\u2009"};
    return skip_any(text, spaces, PLA_COUNT(spaces));
}

/* Moves past signs, spaces and symbols, and tells whether there was a symbol. */
static bool skip_dress(const char **text) {
    bool found = false;
    for (const char *before = NULL; before != *text;) {
        before = *text;
        (void)skip_sign(text);
        (void)skip_space(text);
        found |= skip_symbol(text);
    }
    return found;
}

/* Moves past a thousands mark and its three digits, or the two of an Indian inner group. */
static bool skip_group(const char **text) {
    static const char *const marks[] = {",", ".", "'", "\u2019", "_"};
    const char *group = *text;
    if (!skip_space(&group) && !skip_any(&group, marks, PLA_COUNT(marks)))
        return false;
    size_t digits = strspn(group, DIGITS);
    if (digits != 3 && !(digits == 2 && **text == ',' && group[2] == ','))
        return false;
    *text = group + digits;
    return true;
}

bool pla_is_dressed_number(const char *word) {
    bool dressed = skip_dress(&word);
    if (!is_digit(*word))
        return false;
    word += strspn(word, DIGITS);
    while (skip_group(&word))
        dressed = true;
    if ((*word == '.' || *word == ',') && is_digit(word[1])) {
        word += 1 + strspn(word + 1, DIGITS);
        dressed = true;
    }
    if (dressed && lower(*word) == 'e' && parse_exponent(word + 1, &(int){0}))
        return true;
    dressed |= skip_dress(&word);
    return dressed && strlen(word) <= LONGEST_UNIT && !strpbrk(word, DIGITS);
}
