#include "probes/readings.h"

#include <stdlib.h>
#include <string.h>

struct pla_name {
    const char *text;
    struct pla_name *next;
};

static const char *own_name(pla_readings *list, const char *text) {
    for (const struct pla_name *name = list->names; name; name = name->next)
        if (strcmp(name->text, text) == 0)
            return name->text;
    struct pla_name *name = pla_arena_array(&list->memory, 1, sizeof *name);
    const char *copy = name ? pla_arena_print(&list->memory, "%s", text) : NULL;
    if (copy) {
        *name = (struct pla_name){copy, list->names};
        list->names = name;
    }
    return copy;
}

bool pla_readings_add(pla_readings *list, pla_reading reading) {
    if (list->count == list->room) {
        pla_reading *items = reallocarray(list->items, 2 * list->room + 64, sizeof *items);
        if (!items)
            return false;
        list->items = items;
        list->room = 2 * list->room + 64;
    }
    reading.name = own_name(list, reading.name);
    if (reading.name)
        list->items[list->count++] = reading;
    return reading.name != NULL;
}

void pla_readings_free(pla_readings *list) {
    free(list->items);
    pla_arena_free(&list->memory);
}
