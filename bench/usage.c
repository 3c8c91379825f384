/* Runs a command without its output, and prints its wall seconds and its peak memory in bytes.
 *
 * A child's peak starts from its parent's, so a large Python process cannot measure this itself. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

static _Noreturn void become(char **command) {
    const int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0)
        execv(command[0], command);
    perror(command[0]);
    _exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: bench-usage PROGRAM [ARGUMENT]...\n", stderr);
        return EXIT_FAILURE;
    }
    const double start = seconds_on(CLOCK_MONOTONIC);
    const pid_t child = fork();
    if (child == 0)
        become(argv + 1);
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("bench-usage");
        return EXIT_FAILURE;
    }
    printf("%.6f %ld\n", seconds_on(CLOCK_MONOTONIC) - start, usage.ru_maxrss * 1024);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
