/* Training's progress on standard error: a bar on a terminal, plain lines elsewhere. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <plastica.h>

typedef struct {
    double started, shown; /* on the clock */
    bool classes, as_bar, bar_drawn;
    pla_progress latest;
    bool latest_shown;
    char validation[64]; /* the last such score, in words */
} progress_display;

progress_display progress_start(pla_task task);

/* Its context is a progress_display. It shows few of the steps. */
pla_progress_callback progress_show;

/* Prints a line of its own, in place of the bar. */
void progress_warn(progress_display *display, const char *warning);

/* Shows the last step of a run that `finished`, and ends the bar's line. */
void progress_end(progress_display *display, bool finished);

#endif
