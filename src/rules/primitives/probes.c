#include "rules/step.h"

void pla_step_probe(pla_step *step, const char *name, int layer, pla_tensor value) {
    (void)step, (void)name, (void)layer, (void)value;
}
