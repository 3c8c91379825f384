/* Files for the readers' tests, in a fresh working folder that is removed afterwards. */
#ifndef TEST_FORMATS_H
#define TEST_FORMATS_H

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "test_data.h"

static inline int enter_folder(void **state) {
    static char folder[] = "/tmp/plastica-test-XXXXXX";
    *state = mkdtemp(folder);
    return *state ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static inline int leave_folder(void **state) {
    return chdir("/") || nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* Gzipped if the name ends in .gz. */
static inline void write_file(const char *name, const void *bytes, size_t size) {
    gzFile file = gzopen(name, strstr(name, ".gz") ? "wb" : "wbT");
    assert_non_null(file);
    assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
}

#endif
