/* A growing list of readings. A zeroed struct is an empty one. */
#ifndef PLA_PROBES_READINGS_H
#define PLA_PROBES_READINGS_H

#include <stdlib.h>

#include "plastica.h"

typedef struct {
    pla_reading *items; /* to be freed */
    size_t count, room;
} pla_readings;

/* False if memory ran out. */
static inline bool pla_readings_add(pla_readings *list, pla_reading reading) {
    if (list->count == list->room) {
        size_t room = 2 * list->room + 64;
        pla_reading *items = reallocarray(list->items, room, sizeof *items);
        if (!items)
            return false;
        *list = (pla_readings){items, list->count, room};
    }
    list->items[list->count++] = reading;
    return true;
}

#endif
