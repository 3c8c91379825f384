#include "command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"

/* What popt returns for --help, and for the first of a command's own options. */
enum { HELP = 1, FIRST_OPTION };

static struct poptOption *popt_table(const option *options) {
    int count = 0;
    while (options[count].name)
        count++;
    struct poptOption *table = calloc((size_t)count + 2, sizeof *table);
    if (!table)
        return NULL;
    for (int i = 0; i < count; i++)
        table[i] = (struct poptOption){
            .longName = options[i].name,
            .shortName = options[i].letter,
            .argInfo = options[i].placeholder ? POPT_ARG_STRING : POPT_ARG_NONE,
            .val = FIRST_OPTION + i,
            .descrip = options[i].help,
            .argDescrip = options[i].placeholder,
        };
    table[count] = (struct poptOption){
        .longName = "help", .shortName = 'h', .val = HELP, .descrip = "show this help"};
    return table;
}

static void print_help(const command_line *line) {
    const command *subject = line->command;
    char usage[128];
    int length = snprintf(usage, sizeof usage, "plastica %s", subject->name);
    for (const char *const *operand = subject->operands; *operand; operand++)
        length += snprintf(usage + length, sizeof usage - (size_t)length, " %s", *operand);
    (void)snprintf(usage + length, sizeof usage - (size_t)length, " [OPTION]...\n");
    poptSetOtherOptionHelp(line->parser, usage);
    printf("%s.\n\n", subject->summary);
    poptPrintHelp(line->parser, stdout, 0);
    printf("\nExample:\n  %s\n", subject->example);
}

static pla_status read_option(command_line *line, const option *given, pla_error *error) {
    char *text = NULL;
    if (given->placeholder) {
        text = line->texts[line->text_count++] = poptGetOptArg(line->parser);
        if (!text)
            return OUT_OF_MEMORY(error);
    }
    const char *wanted = given->read(text, given->value);
    if (wanted)
        return WRONG_CALL(error, "--%s takes %s, not \"%s\"", given->name, wanted, text);
    return PLA_OK;
}

static pla_status read_operands(command_line *line, pla_error *error) {
    const command *subject = line->command;
    static const char *const none[] = {NULL};
    const char **given = poptGetArgs(line->parser);
    line->operands = given ? given : none;
    while (line->operands[line->operand_count])
        line->operand_count++;
    size_t named = 0;
    for (; subject->operands[named]; named++)
        if (!line->operands[named] || !*line->operands[named])
            return WRONG_CALL(error, "%s is missing; see plastica %s --help",
                              subject->operands[named], subject->name);
    bool repeats = named > 0 && strstr(subject->operands[named - 1], "...");
    if (line->operands[named] && !repeats)
        return WRONG_CALL(error, "unexpected argument \"%s\"; see plastica %s --help",
                          line->operands[named], subject->name);
    return PLA_OK;
}

pla_status command_line_read(command_line *line, const option *options, pla_error *error) {
    line->texts = calloc((size_t)line->count + 1, sizeof *line->texts);
    line->table = popt_table(options);
    if (!line->texts || !line->table)
        return OUT_OF_MEMORY(error);
    line->parser = poptGetContext(NULL, line->count, line->words, line->table,
                                  POPT_CONTEXT_KEEP_FIRST | POPT_CONTEXT_NO_EXEC);
    if (!line->parser)
        return OUT_OF_MEMORY(error);
    int found;
    while ((found = poptGetNextOpt(line->parser)) >= FIRST_OPTION)
        TRY(read_option(line, &options[found - FIRST_OPTION], error));
    if (found == HELP) {
        print_help(line);
        return PLA_STOPPED;
    }
    if (found < -1)
        return WRONG_CALL(error, "%s: %s; see plastica %s --help",
                          poptBadOption(line->parser, POPT_BADOPTION_NOALIAS), poptStrerror(found),
                          line->command->name);
    return read_operands(line, error);
}

void command_line_free(command_line *line) {
    for (size_t i = 0; i < line->text_count; i++)
        free(line->texts[i]);
    free(line->texts);
    poptFreeContext(line->parser);
    free(line->table);
}
