/*   comparison = sum [("<" | ">") sum]
 *   sum        = product {("+" | "-") product}
 *   product    = factor {("*" | "/") factor}
 *   factor     = "-" factor | number | x | y | z | name "(" comparison {"," comparison} ")"
 *                | "(" comparison ")" */
#include "program/expression.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/spelling.h"

#define SPACES " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

enum { MOST_DEPTH = 64, MOST_LENGTH = 10000, MOST_WORD = 64 };

static const struct {
    const char *name;
    pla_formula formula;
    int arguments;
} functions[] = {
    {"abs", PLA_ABS, 1},     {"sign", PLA_SIGN, 1},       {"sqrt", PLA_SQRT, 1},
    {"exp", PLA_EXP, 1},     {"log", PLA_LOG, 1},         {"softplus", PLA_SOFTPLUS, 1},
    {"step", PLA_STEP, 1},   {"sigmoid", PLA_SIGMOID, 1}, {"tanh", PLA_TANH, 1},
    {"relu", PLA_RELU, 1},   {"gelu", PLA_GELU, 1},       {"max", PLA_MAXIMUM, 2},
    {"min", PLA_MINIMUM, 2}, {"where", PLA_WHERE, 3},
};

typedef struct {
    pla_program *program;
    const pla_tensor *operands;
    const char *text, *at;
    int depth;
    pla_error *error;
} reader;

/* ---- Writing maps ---- */

/* The shape that all the tensors can be stretched to; false if there is none. */
static bool common_shape(const pla_program *program, const pla_tensor in[PLA_INPUTS], int *rows,
                         int *columns) {
    bool fits = true;
    *rows = *columns = 1;
    for (int i = 0; i < PLA_INPUTS; i++) {
        pla_tensor_info info = pla_info(program, in[i]);
        fits = fits && (info.rows == *rows || info.rows == 1 || *rows == 1) &&
               (info.columns == *columns || info.columns == 1 || *columns == 1);
        *rows = *rows == 1 ? info.rows : *rows;
        *columns = *columns == 1 ? info.columns : *columns;
    }
    return fits;
}

/* A map repeats a single row by itself, but a single column has to be spread. */
static pla_tensor stretched_map(pla_program *program, pla_call call, int rows, int columns) {
    for (int i = 0; i < PLA_INPUTS && call.in[i]; i++)
        call.in[i] = pla_spread(program, call.in[i], columns);
    call.kind = PLA_CALL_MAP;
    return pla_emit(program, call, rows, columns);
}

static bool is_scalar(const pla_program *program, pla_tensor tensor) {
    return pla_info(program, tensor).rows == 1 && pla_info(program, tensor).columns == 1;
}

static pla_tensor apply(pla_program *program, pla_formula formula, pla_tensor x, pla_tensor y,
                        pla_tensor z) {
    pla_call call = {.formula = formula, .in = {x, y, z}};
    bool commutes = formula == PLA_ADD || formula == PLA_MULTIPLY;
    int scalar = is_scalar(program, y);
    if (commutes && is_scalar(program, call.in[scalar])) /* it need not be spread */
        call = (pla_call){.formula = formula == PLA_ADD ? PLA_SHIFT : PLA_SCALE,
                          .in = {call.in[!scalar]},
                          .by = {call.in[scalar]}};
    int rows, columns;
    common_shape(program, call.in, &rows, &columns);
    return stretched_map(program, call, rows, columns);
}

static pla_tensor negated(pla_program *program, pla_tensor x) {
    pla_tensor_info info = pla_info(program, x);
    return info.lifetime == PLA_CONSTANT ? pla_constant(program, -info.constant)
                                         : apply(program, PLA_MULTIPLY, x, PLA_MINUS_ONE, PLA_NONE);
}

/* ---- Reading ---- */

static pla_status complain(const reader *r, const char *problem) {
    return PLA_FAIL(r->error, PLA_ERROR_OPTION, "%s at character %d of the formula '%.200s'",
                    problem, (int)(r->at - r->text) + 1, r->text);
}

/* Moves past the next character if it is one of `wanted`, and returns it; else 0. */
static char take(reader *r, const char *wanted) {
    r->at += strspn(r->at, SPACES);
    if (!*r->at || !strchr(wanted, *r->at))
        return 0;
    return *r->at++;
}

static pla_status read_comparison(reader *r, pla_tensor *result);

static pla_status read_arguments(reader *r, int count, pla_tensor *arguments) {
    for (int i = 0; i < count; i++) {
        PLA_TRY(read_comparison(r, &arguments[i]));
        if (!take(r, i + 1 < count ? "," : ")"))
            return complain(r, i + 1 < count ? "expected ','" : "expected ')'");
    }
    return PLA_OK;
}

static pla_status read_number(reader *r, pla_tensor *result) {
    const char *end = r->at + strspn(r->at, DIGITS ".");
    if (*end == 'e' || *end == 'E')
        end += 1 + (end[1] == '-' || end[1] == '+');
    end += strspn(end, DIGITS);
    char word[MOST_WORD];
    double number;
    int length = snprintf(word, sizeof word, "%.*s", (int)(end - r->at), r->at);
    if (length >= MOST_WORD || !pla_parse_number(word, '.', &number) || fabs(number) > FLT_MAX)
        return complain(r, "expected a number, a name or '('");
    r->at = end;
    *result = pla_constant(r->program, number);
    return PLA_OK;
}

static pla_status read_name(reader *r, pla_tensor *result) {
    char word[MOST_WORD];
    size_t length = strspn(r->at, LETTERS), index;
    (void)snprintf(word, sizeof word, "%.*s", (int)length, r->at);
    if (length == 1 && *word >= 'x') {
        *result = r->operands[*word - 'x'];
        r->at += *result != PLA_NONE;
        return *result ? PLA_OK : complain(r, "a tensor that was not given");
    }
    PLA_TRY(PLA_FIND_NAME("function", word, functions, &index, r->error));
    r->at += length;
    if (!take(r, "("))
        return complain(r, "expected '('");
    pla_tensor in[PLA_INPUTS] = {PLA_NONE};
    PLA_TRY(read_arguments(r, functions[index].arguments, in));
    *result = apply(r->program, functions[index].formula, in[0], in[1], in[2]);
    return PLA_OK;
}

static pla_status read_factor(reader *r, pla_tensor *result) {
    bool negative = false;
    while (take(r, "-"))
        negative = !negative;
    if (take(r, "("))
        PLA_TRY(read_arguments(r, 1, result));
    else
        PLA_TRY(strspn(r->at, LETTERS) ? read_name(r, result) : read_number(r, result));
    if (negative)
        *result = negated(r->program, *result);
    return PLA_OK;
}

static pla_status read_product(reader *r, pla_tensor *result) {
    PLA_TRY(read_factor(r, result));
    for (char sign; (sign = take(r, "*/"));) {
        pla_tensor factor = PLA_NONE;
        PLA_TRY(read_factor(r, &factor));
        *result =
            apply(r->program, sign == '*' ? PLA_MULTIPLY : PLA_DIVIDE, *result, factor, PLA_NONE);
    }
    return PLA_OK;
}

static pla_status read_sum(reader *r, pla_tensor *result) {
    PLA_TRY(read_product(r, result));
    for (char sign; (sign = take(r, "+-"));) {
        pla_tensor term = PLA_NONE;
        PLA_TRY(read_product(r, &term));
        *result = apply(r->program, sign == '+' ? PLA_ADD : PLA_SUBTRACT, *result, term, PLA_NONE);
    }
    return PLA_OK;
}

static pla_status read_comparison(reader *r, pla_tensor *result) {
    if (++r->depth > MOST_DEPTH)
        return complain(r, "brackets nest too deeply");
    pla_tensor sides[2] = {PLA_NONE};
    PLA_TRY(read_sum(r, &sides[0]));
    char sign = take(r, "<>");
    if (sign)
        PLA_TRY(read_sum(r, &sides[1]));
    *result = sign ? apply(r->program, PLA_ABOVE, sides[sign == '<'], sides[sign == '>'], PLA_NONE)
                   : sides[0];
    r->depth--;
    return PLA_OK;
}

static pla_status refuse_shapes(const pla_program *program, const char *text,
                                const pla_tensor *operands, pla_error *error) {
    pla_shape_text shapes[PLA_INPUTS];
    for (int i = 0; i < PLA_INPUTS; i++)
        shapes[i] = operands[i] ? pla_describe_shape(program, operands[i]) : (pla_shape_text){""};
    return PLA_FAIL(error, PLA_ERROR_OPTION, "the shapes do not fit in '%.200s': %s %s %s", text,
                    shapes[0].text, shapes[1].text, shapes[2].text);
}

pla_status pla_expression(pla_program *program, const char *text,
                          const pla_tensor operands[PLA_INPUTS], pla_tensor *result,
                          pla_error *error) {
    if (strlen(text) > MOST_LENGTH)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "a formula may have at most %d characters",
                        MOST_LENGTH);
    int rows, columns;
    if (!common_shape(program, operands, &rows, &columns))
        return refuse_shapes(program, text, operands, error);
    pla_tensor first_new = program->tensor_count;
    reader r = {program, operands, text, text, .error = error};
    PLA_TRY(read_comparison(&r, result));
    if (*r.at)
        return complain(&r, "expected an operator or the end");
    pla_tensor_info info = pla_info(program, *result);
    if (*result < first_new || info.lifetime != PLA_TEMPORARY || info.rows != rows ||
        info.columns != columns)
        *result =
            stretched_map(program, (pla_call){.formula = PLA_COPY, .in = {*result}}, rows, columns);
    return program->out_of_memory ? PLA_OUT_OF_MEMORY(error) : PLA_OK;
}
