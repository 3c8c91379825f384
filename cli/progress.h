/* Training's progress on standard error: a bar on a terminal, plain lines elsewhere. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <plastica.h>

typedef struct {
    double started, shown; /* on the clock */
    bool as_bar, bar_drawn;
} progress_display;

progress_display progress_start(void);

/* Its context is a progress_display. It shows the last step, and few of the others. */
pla_progress_callback progress_show;

/* Ends the bar's line. */
void progress_end(const progress_display *display);

#endif
