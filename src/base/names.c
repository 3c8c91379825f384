#include "base/names.h"

#include <stdio.h>
#include <string.h>

static const char *name_at(const void *table, size_t entry_size, size_t index) {
    return *(const char *const *)((const char *)table + index * entry_size);
}

pla_status pla_find_name(const char *kind, const char *name, const void *table, size_t count,
                         size_t entry_size, size_t *index, pla_error *error) {
    for (*index = 0; *index < count; ++*index)
        if (strcmp(name_at(table, entry_size, *index), name) == 0)
            return PLA_OK;
    char known[sizeof error->message] = "none";
    for (size_t i = 0, used = 0; i < count && used < sizeof known; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, i ? ", %s" : "%s",
                                 name_at(table, entry_size, i));
    return PLA_FAIL(error, PLA_ERROR_OPTION, "unknown %s '%.100s' (known: %s)", kind, name, known);
}
