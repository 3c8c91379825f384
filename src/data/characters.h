/* Text as Unicode code points. */
#ifndef PLA_DATA_CHARACTERS_H
#define PLA_DATA_CHARACTERS_H

#include "data/data.h"

enum { PLA_CHARACTER_BYTES = 5 };

/* The code point at `*text`, which is valid UTF-8 and moves past it. */
int32_t pla_next_character(const char **text);

/* The code points of valid UTF-8, into `codes` unless that is NULL. Returns their number. */
size_t pla_decode_characters(const char *text, int32_t *codes);

/* A code point as UTF-8, with a NUL at the end. */
void pla_spell_character(int32_t code, char text[PLA_CHARACTER_BYTES]);

/* Makes `texts` [parts->inputs.rows] the inputs of `parts`, in its memory. */
PLA_API pla_status pla_take_texts(pla_data *parts, const char *const *texts, pla_error *error);

/* pla_data_from_text, for text that came from `origin`. */
PLA_API pla_status pla_data_from_named_text(const char *text, const char *origin, pla_data **data,
                                            pla_error *error);

#endif
