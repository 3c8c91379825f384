#include "interrupt.h"

#include <signal.h>

#include "failure.h"

static volatile sig_atomic_t noted;

static void note(int number) {
    noted = number;
}

void interrupt_defer(void) {
    static const int numbers[] = {SIGINT, SIGHUP, SIGTERM, SIGPIPE};
    const struct sigaction once = {.sa_handler = note, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &once, NULL);
    }
}

pla_status interrupt_check(pla_error *error) {
    return noted ? FAIL(error, PLA_ERROR_SYSTEM, "interrupted") : PLA_OK;
}

void interrupt_resume(void) {
    if (noted)
        (void)raise(noted);
}
