/* How many processors this process may keep busy. */
#ifndef PLA_BASE_PROCESSORS_H
#define PLA_BASE_PROCESSORS_H

/* The tightest CPU quota of the process's cgroups and their ancestors, rounded up to whole
 * processors; INT_MAX if there is none. `membership` is /proc/self/cgroup and `mount` is
 * /sys/fs/cgroup. */
int pla_processor_quota(const char *membership, const char *mount);

#endif
