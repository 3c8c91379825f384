/* A growing list of readings. A zeroed struct is an empty one. */
#ifndef PLA_PROBES_READINGS_H
#define PLA_PROBES_READINGS_H

#include "base/arena.h"
#include "plastica.h"

typedef struct {
    pla_reading *items;
    size_t count, room;
    struct pla_name *names; /* a copy of each, as the list may outlive the step that gave it */
    pla_arena memory;
} pla_readings;

/* False if memory ran out. */
bool pla_readings_add(pla_readings *list, pla_reading reading);
void pla_readings_free(pla_readings *list);

#endif
