/* plastica rules: the library's table of rules. */
#include "command.h"
#include "failure.h"
#include "print.h"

static void print_rule(const pla_rule_info *rule) {
    printf("%-11s %s\n", rule->name, rule->summary);
    for (size_t i = 0; i < rule->option_count; i++) {
        const pla_rule_option *setting = &rule->options[i];
        printf("%-11s --set %s=%g: %s (%s%g to %g)\n", "", setting->name, setting->initial,
               setting->summary, setting->whole ? "whole, " : "", setting->least, setting->most);
    }
}

/* Takes both over. NULL if either is, or if memory ran out. */
static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *setting_to_json(const pla_rule_option *setting) {
    return json_pack("{s:s, s:s, s:f, s:o, s:o, s:b}", "name", setting->name, "summary",
                     setting->summary, "default", setting->initial, "least",
                     real_or_null(setting->least), "most", real_or_null(setting->most), "whole",
                     setting->whole);
}

static json_t *rule_to_json(const pla_rule_info *rule) {
    json_t *settings = json_array();
    for (size_t i = 0; i < rule->option_count; i++)
        settings = appended(settings, setting_to_json(&rule->options[i]));
    return json_pack("{s:s, s:s, s:o}", "name", rule->name, "summary", rule->summary, "options",
                     settings);
}

static json_t *rules_to_json(void) {
    json_t *rules = json_array();
    for (size_t i = 0; pla_rule_at(i); i++)
        rules = appended(rules, rule_to_json(pla_rule_at(i)));
    return json_pack("{s:o}", "rules", rules);
}

static pla_status run(command_line *line, pla_error *error) {
    bool json = false;
    const option options[] = {JSON_OPTION(&json), {0}};
    TRY(command_line_read(line, options, error));
    if (json)
        return print_json(rules_to_json(), error);
    for (size_t i = 0; pla_rule_at(i); i++)
        print_rule(pla_rule_at(i));
    return PLA_OK;
}

const command rules_command = {
    .name = "rules",
    .summary = "List the learning rules, with their options and defaults",
    .example = "plastica rules --json",
    .run = run,
};
