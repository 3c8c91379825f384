/* Element-wise formulas given as text, such as "x * sigmoid(y)", written out as maps. The language
 * is described at pla_step_compute. */
#ifndef PLA_PROGRAM_EXPRESSION_H
#define PLA_PROGRAM_EXPRESSION_H

#include "base/arena.h"
#include "program/program.h"

/* `operands` are x, y and z, or PLA_NONE. The result is new, and has the shape they share. */
pla_status pla_expression(pla_program *program, const char *text,
                          const pla_tensor operands[PLA_INPUTS], pla_tensor *result,
                          pla_error *error);

/* A function and its slope, from the text custom(VALUE; SLOPE). */
typedef struct {
    const char *text, *value;
    const char *slope; /* NULL if it was left out */
} pla_custom;

bool pla_is_custom(const char *text);

/* Checks that both formulas are sound, and use no more than that many of x, y and z. */
pla_status pla_custom_parse(const char *text, int operands, pla_arena *memory, pla_custom *custom,
                            pla_error *error);

/* For a formula that is known to be sound: PLA_COMPUTE(program, "x * y", x, y). */
#define PLA_COMPUTE(program, text, ...)                                                            \
    pla_checked_expression(program, text, (pla_tensor[PLA_INPUTS]){__VA_ARGS__})
pla_tensor pla_checked_expression(pla_program *program, const char *text,
                                  const pla_tensor operands[PLA_INPUTS]);

#endif
