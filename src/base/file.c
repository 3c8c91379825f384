/* Writing a file so that a crash or a full disk leaves the old one whole. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"

enum { MOST_DRAFTS = 1000 };

/* Each of these returns 0 or an errno. */
static int write_and_close(FILE *file, pla_file_writer *writer, const void *content, bool sync) {
    errno = EIO;
    bool written = writer(file, content) && fflush(file) == 0 && !ferror(file) &&
                   (!sync || fsync(fileno(file)) == 0);
    int failure = written ? 0 : errno;
    return fclose(file) != 0 && !failure ? errno : failure;
}

/* Makes a rename outlast a power cut. Some file systems cannot, and the file is whole either way.
 */
static void sync_folder_of(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        (void)fsync(folder);
        close(folder);
    }
}

static int replace(const char *path, const struct stat *old, pla_file_writer *writer,
                   const void *content) {
    char resolved[PATH_MAX], draft[PATH_MAX + 16];
    const char *target = realpath(path, resolved) ? resolved : path; /* a link stays a link */
    FILE *file = NULL;
    for (int i = 0; !file; i++) { /* other writers, or killed ones, may have drafts here */
        (void)snprintf(draft, sizeof draft, "%s.%d.tmp", target, i);
        file = fopen(draft, "wbxe");
        if (!file && (errno != EEXIST || i == MOST_DRAFTS))
            return errno;
    }
    if (old)
        (void)fchmod(fileno(file), old->st_mode & 0777);
    int failure = write_and_close(file, writer, content, true);
    if (!failure && rename(draft, target) != 0)
        failure = errno;
    if (failure)
        unlink(draft);
    else
        sync_folder_of(draft);
    return failure;
}

static int write_in_place(const char *path, pla_file_writer *writer, const void *content) {
    FILE *file = fopen(path, "wbe");
    return file ? write_and_close(file, writer, content, false) : errno;
}

pla_status pla_write_file(const char *path, pla_file_writer *writer, const void *content,
                          pla_error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int failure = exists && !S_ISREG(old.st_mode)
                      ? write_in_place(path, writer, content)
                      : replace(path, exists ? &old : NULL, writer, content);
    return failure
               ? PLA_FAIL(error, PLA_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(failure))
               : PLA_OK;
}
