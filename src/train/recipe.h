/* The options of a run, checked, with their names looked up and their defaults filled in. */
#ifndef PLA_TRAIN_RECIPE_H
#define PLA_TRAIN_RECIPE_H

#include <jansson.h>

#include "optim/schedule.h"
#include "program/runner.h"
#include "rules/rule.h"

typedef struct {
    pla_train_options options; /* holds none of the caller's strings */
    const pla_rule *rule;
    double settings[PLA_MOST_OPTIONS];
    pla_optimizer optimizer;
    const pla_schedule *schedule;
    const pla_device *device;
} pla_recipe;

pla_status pla_recipe_read(const pla_train_options *options, pla_recipe *recipe, pla_error *error);

/* Fills in the batch size and the epochs, which depend on the number of rows. */
pla_status pla_recipe_fit(pla_recipe *recipe, size_t rows, pla_error *error);

/* The record that a model keeps. NULL if memory ran out. */
json_t *pla_recipe_to_json(const pla_recipe *recipe, size_t rows);

#endif
