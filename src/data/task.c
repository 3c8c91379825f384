/* The built-in tasks: four truth tables, and two spirals. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/status.h"
#include "data/data.h"

enum { SPIRAL_POINTS = 1000 };

static const float truth_inputs[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};

static const struct {
    const char *name;
    uint8_t outputs[4];
} truth_tables[] = {
    {"and", {0, 0, 0, 1}},
    {"or", {0, 1, 1, 1}},
    {"nand", {1, 1, 1, 0}},
    {"xor", {0, 1, 1, 0}},
};

/* Each arm winds one and a half times, half a turn from the other, with noise far below the gap. */
static pla_status make_spirals(pla_data **data, pla_error *error) {
    const double turns = 1.5, inner = 0.1, noise = 0.025;
    float(*points)[2] = malloc(SPIRAL_POINTS * sizeof *points);
    uint8_t *arms = malloc(SPIRAL_POINTS);
    if (!points || !arms) {
        free(points);
        free(arms);
        return PLA_OUT_OF_MEMORY(error);
    }
    pla_random stream = pla_random_stream(0, PLA_RANDOM_TASK, 0);
    for (int i = 0; i < SPIRAL_POINTS; i++) {
        arms[i] = (uint8_t)(i % 2);
        double along = sqrt((double)i / SPIRAL_POINTS); /* about even spacing on the arm */
        double angle = 2 * M_PI * turns * along + M_PI * arms[i];
        double radius = inner + (1 - inner) * along;
        points[i][0] = (float)(radius * cos(angle) + noise * pla_random_normal(&stream));
        points[i][1] = (float)(radius * sin(angle) + noise * pla_random_normal(&stream));
    }
    pla_data parts = {.inputs = {points, PLA_FLOAT32, SPIRAL_POINTS, 2},
                      .targets = {arms, PLA_UINT8, SPIRAL_POINTS, 1},
                      .origin = "spirals",
                      .owner = true};
    return pla_data_create(&parts, data, error);
}

pla_status pla_data_from_task(const char *name, pla_data **data, pla_error *error) {
    *data = NULL;
    if (strcmp(name, "spirals") == 0)
        return make_spirals(data, error);
    for (size_t i = 0; i < PLA_COUNT(truth_tables); i++)
        if (strcmp(name, truth_tables[i].name) == 0) {
            pla_data parts = {.inputs = {truth_inputs, PLA_FLOAT32, 4, 2},
                              .targets = {truth_tables[i].outputs, PLA_UINT8, 4, 1},
                              .origin = name,
                              .indivisible = true};
            return pla_data_create(&parts, data, error);
        }
    return PLA_FAIL(error, PLA_ERROR_OPTION,
                    "unknown task \"%s\"; the tasks are and, or, nand, xor and spirals", name);
}
