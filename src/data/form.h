/* What a row of inputs is: columns, a picture, or a sequence. */
#ifndef PLA_DATA_FORM_H
#define PLA_DATA_FORM_H

#include "graph/shape.h"
#include "plastica.h"

typedef enum {
    PLA_FORM_COLUMNS,
    PLA_FORM_PICTURES,
    PLA_FORM_PICTURE_PLANES, /* the channels came first */
    PLA_FORM_SEQUENCES,
    PLA_FORM_SEQUENCE_PLANES,
    PLA_FORM_SYMBOLS, /* whole numbers */
    PLA_FORM_TEXTS,   /* characters */
    PLA_FORM_TEXT,    /* one long row, in which each character is the target of the one before */
} pla_form;

/* The names are those of `layout` in pla_shape_options. */
PLA_API pla_status pla_find_form(const char *name, pla_form *form, pla_error *error);
PLA_API const char *pla_form_name(pla_form form);

PLA_API pla_shape_kind pla_form_kind(pla_form form);

static inline bool pla_has_planes(pla_form form) {
    return form == PLA_FORM_PICTURE_PLANES || form == PLA_FORM_SEQUENCE_PLANES;
}

static inline bool pla_has_symbols(pla_form form) {
    return form >= PLA_FORM_SYMBOLS;
}

static inline bool pla_has_characters(pla_form form) {
    return form >= PLA_FORM_TEXTS;
}

/* From [rows, channels, positions] to [rows, positions, channels], for items of `size` bytes. */
PLA_API void pla_interleave(const void *planes, size_t rows, size_t channels, size_t positions,
                            size_t size, void *interleaved);

#endif
