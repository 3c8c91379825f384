/* What the tests of the CUDA back end share. An argument picks tests by a pattern, such as "pc*".
 */
#ifndef TESTS_GPU_H
#define TESTS_GPU_H

#include "checks.h"
#include "program/runner.h"

enum { SKIPPED = 77 }; /* the exit status, to CTest */

static bool skipped;

static inline pla_status make_runner(const char *name, pla_program program, pla_runner **runner,
                                     pla_error *error) {
    const pla_device *device;
    PLA_TRY(pla_find_device(name, &device, error));
    return pla_runner_create(device, &program, 1, runner, error);
}

static inline bool is_absent(pla_error *why) {
    pla_runner *runner = NULL;
    pla_status status = make_runner("cuda", pla_program_start(1), &runner, why);
    pla_runner_free(runner);
    return status == PLA_ERROR_SYSTEM && strstr(why->message, "cuda is not available");
}

static inline void need_device(void) {
    pla_error why;
    if (!is_absent(&why))
        return;
    if (!skipped)
        print_message("Skipping the tests that need a GPU: %s\n", why.message);
    skipped = true;
    skip();
}

#define RUN_GPU_TESTS(tests, argc, argv)                                                           \
    (cmocka_set_test_filter((argc) > 1 ? (argv)[1] : NULL),                                        \
     cmocka_run_group_tests(tests, NULL, NULL) != 0 ? EXIT_FAILURE                                 \
     : skipped                                      ? SKIPPED                                      \
                                                    : EXIT_SUCCESS)

#endif
