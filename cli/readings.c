#include "readings.h"

#include "output.h"

typedef struct {
    const pla_reading *items;
    size_t count;
} reading_list;

/* The names are those of built-in rules, and need no quotes. */
static bool write_rows(FILE *file, const void *content) {
    const reading_list *list = content;
    (void)fputs("step,probe,layer,round,value\n", file);
    for (size_t i = 0; i < list->count; i++) {
        const pla_reading *reading = &list->items[i];
        (void)fprintf(file, "%zu,%s,%d,%zu,%.7g\n", reading->step, reading->name, reading->layer,
                      reading->round, reading->value);
    }
    return !ferror(file);
}

pla_status readings_write(pla_trainer *trainer, const char *path, pla_error *error) {
    reading_list list;
    list.count = pla_trainer_readings(trainer, &list.items);
    return output_write(path, write_rows, &list, error);
}
