#include "command.h"
#include "failure.h"

static pla_status run(command_line *line, pla_error *error) {
    (void)line;
    return WRONG_CALL(error, "not written yet");
}

const command encoder_command = {"encoder", "", "", {NULL}, run};
