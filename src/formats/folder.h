/* What a folder holds, in an order that no file system changes. */
#ifndef PLA_FORMATS_FOLDER_H
#define PLA_FORMATS_FOLDER_H

#include "base/arena.h"

typedef enum { PLA_SUBFOLDER, PLA_PICTURE_FILE, PLA_TEXT_FILE, PLA_STRAY_FILE } pla_entry_kind;

typedef struct {
    const char *path, *name;
    pla_entry_kind kind;
    bool link;
} pla_entry;

typedef struct {
    const char *path;
    pla_entry *entries; /* by name, without hidden ones */
    size_t count, of_kind[PLA_STRAY_FILE + 1];
} pla_folder;

pla_status pla_list_folder(const char *path, pla_arena *memory, pla_folder *folder,
                           pla_error *error);

/* The entry of that name, in any letter case, or NULL. */
const pla_entry *pla_find_entry(const pla_folder *folder, const char *name);

/* The entries that a reader passes over. */
typedef struct {
    size_t count;
    const char *first;
} pla_skipped;

static inline void pla_skip(pla_skipped *skipped, const pla_entry *entry) {
    if (skipped->count++ == 0)
        skipped->first = entry->path;
}

/* "skipped PATH and 2 more: `reason`"; NULL if there are none, or if memory ran out. */
const char *pla_skipped_note(pla_skipped skipped, const char *reason, pla_arena *memory);

#endif
