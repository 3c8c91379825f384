#include "data/form.h"

#include <string.h>

#include "base/names.h"

static const struct {
    const char *name;
    pla_shape_kind kind;
} forms[] = {
    [PLA_FORM_COLUMNS] = {"columns", PLA_FLAT},
    [PLA_FORM_PICTURES] = {"pictures", PLA_IMAGE},
    [PLA_FORM_PICTURE_PLANES] = {"pictures-channels-first", PLA_IMAGE},
    [PLA_FORM_SEQUENCES] = {"sequences", PLA_SEQUENCE},
    [PLA_FORM_SEQUENCE_PLANES] = {"sequences-channels-first", PLA_SEQUENCE},
    [PLA_FORM_SYMBOLS] = {"symbols", PLA_SEQUENCE},
    [PLA_FORM_TEXTS] = {"texts", PLA_SEQUENCE},
    [PLA_FORM_TEXT] = {"text", PLA_SEQUENCE},
};

pla_status pla_find_form(const char *name, pla_form *form, pla_error *error) {
    size_t index;
    PLA_TRY(PLA_FIND_NAME("layout", name, forms, &index, error));
    *form = (pla_form)index;
    return PLA_OK;
}

const char *pla_form_name(pla_form form) {
    return forms[form].name;
}

pla_shape_kind pla_form_kind(pla_form form) {
    return forms[form].kind;
}

static inline void interleave(const char *from, size_t rows, size_t channels, size_t positions,
                              size_t size, char *to) {
    for (; rows > 0; rows--, from += channels * positions * size)
        for (size_t p = 0; p < positions; p++)
            for (size_t c = 0; c < channels; c++, to += size)
                memcpy(to, from + (c * positions + p) * size, size);
}

/* A constant size turns each copy into one move. */
void pla_interleave(const void *planes, size_t rows, size_t channels, size_t positions, size_t size,
                    void *interleaved) {
    if (size == 1)
        interleave(planes, rows, channels, positions, 1, interleaved);
    else if (size == 4)
        interleave(planes, rows, channels, positions, 4, interleaved);
    else
        interleave(planes, rows, channels, positions, size, interleaved);
}
