#include "formats/folder.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "data/buffer.h"
#include "formats/picture.h"

/* Files that systems and archivers leave about. */
static int is_visible(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && strcmp(name, "__MACOSX") != 0 && strcasecmp(name, "Thumbs.db") != 0 &&
           strcasecmp(name, "desktop.ini") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool starts_like_a_picture(const char *path) {
    char start[sizeof PLA_PNG_MAGIC];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    pla_stream peek = {.buffer = start, .size = fread(start, 1, sizeof start, file)};
    (void)fclose(file);
    return pla_is_image(&peek);
}

/* A file that is named as a picture, but is not one, gets that reader's refusal. */
static pla_entry_kind kind_of(const char *path) {
    struct stat about;
    bool found = stat(path, &about) == 0;
    if (found && !S_ISREG(about.st_mode))
        return S_ISDIR(about.st_mode) ? PLA_SUBFOLDER : PLA_STRAY_FILE;
    if (pla_has_suffix(path, ".txt") || pla_has_suffix(path, ".txt.gz"))
        return PLA_TEXT_FILE;
    return pla_has_suffix(path, ".png") || pla_has_suffix(path, ".jpg") ||
                   pla_has_suffix(path, ".jpeg") || starts_like_a_picture(path)
               ? PLA_PICTURE_FILE
               : PLA_STRAY_FILE;
}

static bool add_entry(pla_folder *folder, const char *name, pla_arena *memory) {
    const char *path = pla_arena_print(memory, "%s%s%s", folder->path,
                                       pla_has_suffix(folder->path, "/") ? "" : "/", name);
    if (!path)
        return false;
    struct stat about;
    pla_entry entry = {path, path + strlen(path) - strlen(name), kind_of(path),
                       lstat(path, &about) == 0 && S_ISLNK(about.st_mode)};
    folder->entries[folder->count++] = entry;
    folder->of_kind[entry.kind]++;
    return true;
}

pla_status pla_list_folder(const char *path, pla_arena *memory, pla_folder *folder,
                           pla_error *error) {
    struct dirent **found;
    *folder = (pla_folder){.path = path};
    int count = scandir(path, &found, is_visible, by_name);
    if (count < 0)
        return PLA_FAIL(error, PLA_ERROR_SYSTEM, "cannot open %s: %s", path, strerror(errno));
    folder->entries = pla_arena_array(memory, (size_t)count, sizeof *folder->entries);
    bool fits = folder->entries != NULL;
    for (int i = 0; i < count; i++) {
        fits = fits && add_entry(folder, found[i]->d_name, memory);
        free(found[i]);
    }
    free(found);
    return fits ? PLA_OK : PLA_OUT_OF_MEMORY(error);
}

const pla_entry *pla_find_entry(const pla_folder *folder, const char *name) {
    for (size_t i = 0; i < folder->count; i++)
        if (strcasecmp(folder->entries[i].name, name) == 0)
            return &folder->entries[i];
    return NULL;
}

const char *pla_skipped_note(pla_skipped skipped, const char *reason, pla_arena *memory) {
    if (skipped.count > 1)
        return pla_arena_print(memory, "skipped %s and %zu more: %s", skipped.first,
                               skipped.count - 1, reason);
    return skipped.count ? pla_arena_print(memory, "skipped %s: %s", skipped.first, reason) : NULL;
}
