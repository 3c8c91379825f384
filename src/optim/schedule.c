#include "optim/schedule.h"

#include <math.h>

#include "base/names.h"

static double cosine(double progress) {
    return (1 + cos(M_PI * progress)) / 2;
}

static double constant(double progress) {
    (void)progress;
    return 1;
}

static double linear(double progress) {
    return 1 - progress;
}

static double tenth_each_third(double progress) {
    return pow(0.1, floor(3 * progress));
}

static const pla_schedule schedules[] = {
    {"cosine", cosine}, {"constant", constant}, {"linear", linear}, {"step", tenth_each_third}};

pla_status pla_find_schedule(const char *name, const pla_schedule **schedule, pla_error *error) {
    size_t index = 0;
    if (name)
        PLA_TRY(PLA_FIND_NAME("schedule", name, schedules, &index, error));
    *schedule = &schedules[index];
    return PLA_OK;
}

double pla_schedule_share(const pla_schedule *schedule, double warmup, size_t step, size_t steps) {
    size_t rising = (size_t)(warmup * (double)steps);
    if (step < rising)
        return (double)(step + 1) / (double)rising;
    return schedule->shape((double)(step - rising) / (double)(steps - rising));
}
