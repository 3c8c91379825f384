#include "sparse_description.h"

#include <inttypes.h>

#include "failure.h"
#include "print.h"

/* Zero stands for a setting that does not apply. */
static json_t *count_or_null(size_t count) {
    return count ? json_integer((json_int_t)count) : json_null();
}

static json_t *amount_or_null(double amount) {
    return amount > 0 ? json_real(amount) : json_null();
}

static json_t *framing_of(const pla_framing *framing) {
    static const char *const cuts[] = {
        [PLA_CUT_NONE] = "none", [PLA_CUT_PATCHES] = "patches", [PLA_CUT_FRAMES] = "frames"};
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:b, s:b}", "cut", cuts[framing->cut], "size",
                     count_or_null(framing->size), "hop", count_or_null(framing->hop), "channels",
                     count_or_null(framing->cut ? framing->channels : 0), "sample_rate",
                     amount_or_null(framing->sample_rate), "centred", framing->centred,
                     "normalised", framing->normalised);
}

static json_t *coding_of(const pla_dictionary_facts *about) {
    return json_pack("{s:s?, s:o, s:o, s:b, s:o, s:o}", "solver", about->solver, "alpha",
                     amount_or_null(about->alpha), "l2", amount_or_null(about->l2), "positive",
                     about->positive, "nonzeros", count_or_null(about->nonzeros), "residual",
                     amount_or_null(about->residual));
}

static json_t *file_of(const char *kind, const pla_dictionary *dictionary) {
    const pla_dictionary_facts *about = pla_dictionary_about(dictionary);
    return json_pack("{s:s, s:I, s:I, s:o, s:o, s:o}", "file", kind, "atoms",
                     (json_int_t)about->atoms, "length", (json_int_t)about->length, "fingerprint",
                     json_sprintf("%016" PRIx64, pla_dictionary_fingerprint(dictionary)), "framing",
                     framing_of(&about->framing), "coding", coding_of(about));
}

static json_t *design_of(const pla_encoder_facts *about) {
    const pla_encoder_design *design = &about->design;
    return json_pack("{s:s, s:I, s:s, s:o, s:o, s:b, s:o, s:b, s:s, s:I, s:o, s:o}", "kind",
                     design->kind, "layers", (json_int_t)design->layers, "coupling",
                     design->coupling, "density", amount_or_null(design->density), "rank",
                     count_or_null(design->rank), "untied", design->untied, "selected",
                     count_or_null(design->selected), "momentum", design->momentum, "net",
                     about->net, "weights", (json_int_t)about->weights, "multiplications",
                     real_or_null(about->multiplications), "most_multiplications",
                     real_or_null(about->most_multiplications));
}

static json_t *training_of(const pla_encoder_facts *about) {
    const pla_code_quality *validation = &about->validation;
    if (!validation->signals)
        return json_null();
    return json_pack("{s:I, s:I, s:f, s:f, s:f, s:f}", "steps", (json_int_t)about->steps,
                     "held_out", (json_int_t)validation->signals, "error", about->error,
                     "error_before", about->error_before, "gap", validation->gap, "nonzeros",
                     validation->nonzeros);
}

pla_status describe_dictionary_file(const char *path, json_t **description, pla_error *error) {
    pla_dictionary *dictionary;
    TRY(pla_dictionary_load(path, &dictionary, error));
    *description = file_of("dictionary", dictionary);
    pla_dictionary_free(dictionary);
    return *description ? PLA_OK : OUT_OF_MEMORY(error);
}

pla_status describe_encoder_file(const char *path, json_t **description, pla_error *error) {
    pla_encoder *encoder;
    TRY(pla_encoder_load(path, &encoder, error));
    const pla_encoder_facts *about = pla_encoder_about(encoder);
    *description = file_of("encoder", about->dictionary);
    bool whole = json_object_set_new(*description, "design", design_of(about)) == 0 &&
                 json_object_set_new(*description, "training", training_of(about)) == 0;
    pla_encoder_free(encoder);
    if (whole)
        return PLA_OK;
    json_decref(*description);
    return OUT_OF_MEMORY(error);
}
