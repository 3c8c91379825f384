/* The text custom(VALUE; SLOPE), with which users define an activation or a loss. It is saved in
 * the model, which so needs none of their code. */
#include <string.h>

#include "base/status.h"
#include "program/expression.h"

#define OPENING "custom("

bool pla_is_custom(const char *text) {
    return strncmp(text, OPENING, strlen(OPENING)) == 0;
}

static pla_status check(const char *formula, int count, pla_error *error) {
    pla_program trial = pla_program_start(1);
    pla_tensor operands[PLA_INPUTS] = {PLA_NONE}, result;
    for (int i = 0; i < count; i++)
        operands[i] = pla_new_tensor(&trial, PLA_TEMPORARY, 1, 1);
    pla_status status = pla_expression(&trial, formula, operands, &result, error);
    pla_program_free(&trial);
    return status;
}

pla_status pla_custom_parse(const char *text, int operands, pla_arena *memory, pla_custom *custom,
                            pla_error *error) {
    const char *end = strrchr(text, ')');
    if (!end || end[1 + strspn(end + 1, " \t\r\n")])
        return PLA_FAIL(error, PLA_ERROR_OPTION, "'%.200s' must end in ')'", text);
    const char *start = text + strlen(OPENING);
    char *inside = pla_arena_print(memory, "%.*s", (int)(end - start), start);
    custom->text = inside ? pla_arena_print(memory, OPENING "%s)", inside) : NULL;
    if (!custom->text)
        return PLA_OUT_OF_MEMORY(error);
    custom->value = strsep(&inside, ";");
    custom->slope = inside;
    PLA_TRY(check(custom->value, operands, error));
    return custom->slope ? check(custom->slope, operands, error) : PLA_OK;
}

pla_tensor pla_checked_expression(pla_program *program, const char *text,
                                  const pla_tensor operands[PLA_INPUTS]) {
    pla_tensor result = PLA_NONE; /* only memory can run out, and the program notes that */
    (void)pla_expression(program, text, operands, &result, NULL);
    return result;
}
