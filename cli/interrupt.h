/* Lets a command that writes as it works delete its drafts before an interrupt ends it. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <plastica.h>

/* From now on, the first Ctrl-C, hang-up, request to end or broken pipe is only noted. */
void interrupt_defer(void);

/* Fails if one was noted. */
pla_status interrupt_check(pla_error *error);

/* Lets one that was noted end the process. */
void interrupt_resume(void);

#endif
