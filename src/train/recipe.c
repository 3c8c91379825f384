#include "train/recipe.h"

#include <math.h>

#include "base/status.h"

enum { MOST_BATCH = 1 << 24 };

/* Small data sets get smaller batches and more epochs, so that they too take enough steps. */
enum { LEAST_DEFAULT_BATCH = 32, MOST_DEFAULT_BATCH = 128, STEPS_IN_EPOCH = 64 };
enum { LEAST_DEFAULT_EPOCHS = 10, DEFAULT_STEPS = 1500 };

static pla_status check_ranges(const pla_train_options *options, pla_error *error) {
    const struct {
        const char *name;
        double value, below;
    } ranges[] = {
        {"rate", options->rate, 1e30},
        {"momentum", options->momentum, 1},
        {"decay", options->decay, 1e30},
        {"clip", options->clip, 1e30},
        {"warmup", options->warmup, 1},
        {"epochs", (double)options->epochs, UINT32_MAX},
        {"threads", options->threads, INT32_MAX},
    };
    for (size_t i = 0; i < PLA_COUNT(ranges); i++)
        if (!(ranges[i].value >= 0 && ranges[i].value < ranges[i].below))
            return PLA_FAIL(error, PLA_ERROR_OPTION, "%s must be from 0 to below %.10g, not %.10g",
                            ranges[i].name, ranges[i].below, ranges[i].value);
    return PLA_OK;
}

pla_status pla_recipe_read(const pla_train_options *options, pla_recipe *recipe, pla_error *error) {
    *recipe = (pla_recipe){.options = options ? *options : (pla_train_options){0}};
    pla_train_options *own = &recipe->options;
    PLA_TRY(check_ranges(own, error));
    PLA_TRY(pla_choose_rule(own->rule, own->settings, &recipe->rule, recipe->settings, error));
    PLA_TRY(pla_optimizer_from(own, &recipe->optimizer, error));
    PLA_TRY(pla_find_schedule(own->schedule, &recipe->schedule, error));
    PLA_TRY(pla_find_device(own->device, &recipe->device, error));
    recipe->optimizer.epsilon = recipe->rule->epsilon;
    own->rule = recipe->rule->info.name;
    own->settings = NULL;
    own->optimizer = pla_optimizer_name(&recipe->optimizer);
    own->device = recipe->device->name;
    own->schedule = recipe->schedule->name;
    if (own->rate == 0)
        own->rate = pla_optimizer_default_rate(&recipe->optimizer);
    if (own->rate * own->decay >= 1)
        return PLA_FAIL(error, PLA_ERROR_OPTION,
                        "rate times decay is %g, which would wipe the weights out at each step",
                        own->rate * own->decay);
    return PLA_OK;
}

pla_status pla_train_options_check(const pla_train_options *options, pla_error *error) {
    pla_recipe recipe;
    return pla_recipe_read(options, &recipe, error);
}

pla_status pla_recipe_fit(pla_recipe *recipe, size_t rows, pla_error *error) {
    pla_train_options *own = &recipe->options;
    if (rows == 0)
        return PLA_FAIL(error, PLA_ERROR_DATA, "no row has a target to learn from");
    if (own->batch == 0) {
        own->batch = LEAST_DEFAULT_BATCH;
        while (own->batch < MOST_DEFAULT_BATCH && rows / own->batch >= 2 * (size_t)STEPS_IN_EPOCH)
            own->batch *= 2;
    }
    if (own->batch > rows)
        own->batch = rows;
    if (own->batch > MOST_BATCH)
        return PLA_FAIL(error, PLA_ERROR_OPTION, "a batch may have at most %d rows", MOST_BATCH);
    if (own->epochs == 0) {
        double steps_in_epoch = ceil((double)rows / (double)own->batch);
        own->epochs = (size_t)fmax(LEAST_DEFAULT_EPOCHS, ceil(DEFAULT_STEPS / steps_in_epoch));
    }
    return PLA_OK;
}

static json_t *settings_to_json(const pla_recipe *recipe) {
    json_t *settings = json_object();
    for (size_t i = 0; i < recipe->rule->info.option_count; i++) {
        const pla_rule_option *option = &recipe->rule->info.options[i];
        double value = recipe->settings[i];
        json_t *number = option->whole ? json_integer((json_int_t)value) : json_real(value);
        if (json_object_set_new(settings, option->name, number) != 0) {
            json_decref(settings);
            return NULL;
        }
    }
    return settings;
}

/* The seed is text, as a JSON number cannot hold 64 bits. */
json_t *pla_recipe_to_json(const pla_recipe *recipe, size_t rows) {
    const pla_train_options *o = &recipe->options;
    return json_pack("{s:s, s:o, s:s, s:s, s:f, s:f, s:f, s:f, s:f, s:I, s:I, s:b, s:o, s:I}",
                     "rule", o->rule, "settings", settings_to_json(recipe), "optimizer",
                     o->optimizer, "schedule", o->schedule, "rate", o->rate, "momentum",
                     o->momentum, "decay", o->decay, "clip", o->clip, "warmup", o->warmup, "epochs",
                     (json_int_t)o->epochs, "batch", (json_int_t)o->batch, "in_order", o->in_order,
                     "seed", json_sprintf("%llu", (unsigned long long)o->seed), "rows",
                     (json_int_t)rows);
}
