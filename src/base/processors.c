#include "base/processors.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plastica.h"

/* The `position`th number in a file; 0 where the file or the number is absent, as for "max". */
static double read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 32], line[64] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file);
    (void)fclose(file);
    long number = 0;
    for (int i = 0; rest && i <= position; i++)
        number = strtol(rest, &rest, 10);
    return (double)number;
}

static double group_quota(const char *folder, bool unified) {
    double time = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return INT_MAX;
    return ceil(time / read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified));
}

static bool lists_cpu(const char *controllers) {
    char padded[256];
    (void)snprintf(padded, sizeof padded, ",%s,", controllers);
    return strstr(padded, ",cpu,") != NULL;
}

int pla_processor_quota(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    double quota = INT_MAX;
    char line[PATH_MAX / 2], folder[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* number:controllers:/path, no controllers in v2 */
        char *rest = line;
        (void)strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || (*controllers && !lists_cpu(controllers)))
            continue;
        (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path);
        for (; strlen(folder) > strlen(mount); *strrchr(folder, '/') = '\0')
            quota = fmin(quota, group_quota(folder, !*controllers));
    }
    (void)fclose(file);
    return (int)quota;
}

int pla_available_threads(void) {
    int processors = (int)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        processors = CPU_COUNT(&allowed);
#endif
    int quota = pla_processor_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return quota < processors ? quota : processors;
}
