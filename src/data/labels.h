/* Class labels that a caller gives as words. */
#ifndef PLA_DATA_LABELS_H
#define PLA_DATA_LABELS_H

#include "plastica.h"

/* Refuses a label that no file could hold. `index` counts from 0. */
pla_status pla_check_label(const char *label, size_t index, pla_error *error);

#endif
