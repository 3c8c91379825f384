/* Pictures, sequences and text: from data sets to the sources that a runner gathers from. */
#include "data/characters.h"
#include "data/windows.h"
#include "test_data.h"

static int32_t symbol(const pla_source *source, size_t row, size_t step) {
    return ((const int32_t *)source->values)[row * source->steps + step];
}

static pla_data *shaped(pla_array inputs, pla_array targets, pla_shape_options options) {
    pla_data *data = wrap(inputs, targets);
    MUST(pla_data_set_shape(data, &options, &error));
    return data;
}

static void characters_survive_spelling(void **state) {
    (void)state;
    const struct {
        int32_t code;
        const char *text;
    } known[] = {{0x7f, "\x7f"},          {0x80, "\xc2\x80"},       {0x7ff, "\xdf\xbf"},
                 {0x800, "\xe0\xa0\x80"}, {0xffff, "\xef\xbf\xbf"}, {0x10ffff, "\xf4\x8f\xbf\xbf"}};
    for (size_t i = 0; i < PLA_COUNT(known); i++) {
        char spelled[PLA_CHARACTER_BYTES];
        const char *rest = known[i].text;
        pla_spell_character(known[i].code, spelled);
        assert_string_equal(spelled, known[i].text);
        assert_true(pla_next_character(&rest) == known[i].code && !*rest);
    }
    pla_data *data;
    REFUSED(pla_data_from_text("cut \xe2\x98", &data, &error), "not UTF-8");
    REFUSED(pla_data_from_texts((const char *[]){"a", NULL}, 2, NULL, &data, &error), "row 2");
}

static void planes_are_interleaved_and_scaled_by_channel(void **state) {
    (void)state;
    const uint8_t planes[2][2][3] = {{{1, 1, 1}, {10, 30, 10}}, {{3, 3, 3}, {30, 10, 30}}};
    fitted got = fit(shaped((pla_array){planes, PLA_UINT8, 2, 6},
                            (pla_array){(uint8_t[]){0, 1}, PLA_UINT8, 2, 1},
                            (pla_shape_options){{2, 1, 3}, .layout = "pictures-channels-first"}),
                     PLA_TASK_AUTO);
    const double wanted[] = {-1, -1, -1, 1, -1, -1};
    assert_true(got.examples.shape.width == 3 && got.examples.inputs.type == PLA_SOURCE_BYTES);
    for (size_t i = 0; i < PLA_COUNT(wanted); i++)
        ABOUT(input(&got.examples, 0, i), wanted[i]);
    release(&got);
}

static void unpadded_sequences_go_in_bands(void **state) {
    (void)state;
    enum { ROWS = 8, LONG = 100, STEPS = LONG + ROWS - 1 };
    size_t lengths[ROWS] = {1, 1, LONG, 1, 1, 1, 1, 1};
    int32_t symbols[STEPS];
    for (int32_t i = 0; i < STEPS; i++)
        symbols[i] = i % 3;
    pla_array steps = {symbols, PLA_INT32, STEPS, 1}, too_few = {symbols, PLA_INT32, STEPS - 1, 1};
    pla_shape_options options = {.layout = "symbols", .lengths = lengths};
    pla_data *data;
    REFUSED(pla_data_from_sequences(&too_few, ROWS, NULL, &options, &data, &error), "add up");
    REFUSED(pla_data_from_sequences(&steps, ROWS - 1, NULL, &options, &data, &error), "add up");
    MUST(pla_data_from_sequences(&steps, ROWS, NULL, &options, &data, &error));
    REFUSED(pla_data_set_step_targets(data, &too_few, &error), "107 steps but 106");
    MUST(pla_data_set_step_targets(data, &steps, &error));
    fitted got = fit(data, PLA_TASK_AUTO);
    pla_examples brief;
    pla_apply_options banded = {true, .band_grain = 4};
    MUST(pla_transform_apply_with(got.transform, data, &banded, &brief, &error));
    const pla_examples *longer = brief.next;
    assert_true(brief.count == ROWS - 1 && brief.shape.width == 4 && longer->count == 1);
    assert_true(longer->shape.width == LONG && !longer->next && longer->places->row == 2);
    assert_true(brief.places[2].answer == LONG + 2 && symbol(&brief.targets, 3, 0) == 1);
    assert_true(symbol(&longer->inputs, 0, LONG - 1) == (LONG + 1) % 3);
    pla_examples_free(&brief);
    release(&got);
}

static void padding_is_never_read(void **state) {
    (void)state;
    const double inputs[2][4] = {{1, INFINITY, 1e300, NAN}, {3, 3, 1, -INFINITY}};
    const int32_t labels[2][4] = {{7, 99, 99, 99}, {8, 7, 8, 99}};
    fitted got =
        fit(shaped((pla_array){inputs, PLA_FLOAT64, 2, 4}, (pla_array){labels, PLA_INT32, 2, 4},
                   (pla_shape_options){{4}, {4}, .lengths = (size_t[]){1, 3}}),
            PLA_TASK_AUTO);
    const pla_examples *examples = &got.examples;
    assert_true(examples->shape.ragged && examples->shape.width == 3);
    assert_true(pla_transform_outputs(got.transform) == 2 && pla_example_length(examples, 0) == 1);
    assert_true(input(examples, 0, 0) == -1 && input(examples, 0, 1) == 0 &&
                input(examples, 1, 0) == 1);
    assert_true(symbol(&examples->targets, 0, 1) < 0 && symbol(&examples->targets, 1, 2) == 1);
    MUST_FAIL(pla_data_set_shape(got.data, &(pla_shape_options){0}, &error), PLA_ERROR_OPTION,
              "once");
    release(&got);
    pla_data *data = wrap((pla_array){inputs, PLA_FLOAT64, 2, 4}, (pla_array){0});
    REFUSED(pla_data_set_shape(data, &(pla_shape_options){.lengths = (size_t[]){1, 5}}, &error),
            "length 5");
    MUST_FAIL(pla_data_set_shape(data, &(pla_shape_options){.inputs = {3, 2}}, &error),
              PLA_ERROR_OPTION, "holds 6");
    REFUSED(pla_data_set_shape(data, &(pla_shape_options){.layout = "symbols"}, &error),
            "not a symbol");
    pla_data_free(data);
}

static void a_repeated_name_is_on_one_side_of_a_split(void **state) {
    (void)state;
    enum { NAMES = 40, ROWS = 3 * NAMES };
    char spelled[ROWS][3] = {{0}};
    const char *names[ROWS];
    uint8_t labels[ROWS];
    for (int row = 0; row < ROWS; row++) { /* a name's third use is in capitals, and in any class */
        spelled[row][0] = (char)((row < 2 * NAMES ? 'a' : 'A') + row % NAMES % 8);
        spelled[row][1] = (char)('0' + row % NAMES / 8);
        names[row] = spelled[row];
        labels[row] = (uint8_t)(row < 2 * NAMES ? row % 2 : row % 3 == 0);
    }
    pla_data *all, *training, *held_out;
    MUST(pla_data_from_texts(names, ROWS, &(pla_array){labels, PLA_UINT8, ROWS, 1}, &all, &error));
    for (uint64_t seed = 0; seed < 10; seed++) {
        MUST(pla_data_split(all, PLA_TASK_AUTO, 0.25, seed, &training, &held_out, &error));
        int uses[NAMES] = {0};
        assert_int_equal(held_out->count, ROWS / 4);
        for (size_t i = 0; i < held_out->count; i++)
            uses[held_out->rows[i] % NAMES]++;
        for (int name = 0; name < NAMES; name++)
            assert_true(uses[name] == 0 || uses[name] == 3);
        pla_data_free(training);
        pla_data_free(held_out);
    }
    pla_data_free(all);
}

/* In the text "!", "\"", "#"..., a symbol is its own place. Returns the characters that are seen.
 */
static size_t follow_streams(const pla_examples *examples, size_t batch) {
    uint32_t order[200];
    int32_t next[8] = {0};
    bool seen[100] = {false};
    size_t count = 0;
    pla_list_sequences(examples, order);
    pla_deal_windows(examples, batch, order);
    for (size_t done = 0; done < examples->count;) {
        pla_batch step = pla_batch_at(examples, batch, done);
        for (size_t r = 0; r < step.rows; r++, done++)
            for (size_t t = 0; t < pla_example_length(examples, order[done]); t++) {
                int32_t place = symbol(&examples->inputs, order[done], t);
                assert_true(place == next[r] || (t == 0 && !step.carries));
                assert_int_equal(next[r] = symbol(&examples->targets, order[done], t), place + 1);
                count += !seen[place];
                seen[place] = true;
            }
    }
    return count;
}

static void each_row_of_a_batch_follows_the_text(void **state) {
    (void)state;
    char text[91] = "!";
    for (size_t length = 2; length < sizeof text; length++) {
        text[length - 1] = (char)('!' + length - 1);
        pla_data *data;
        MUST(pla_data_from_text(text, &data, &error));
        fitted got = fit(data, PLA_TASK_AUTO);
        assert_int_equal(follow_streams(&got.examples, 1), length - 1);
        for (size_t streams = 1; streams <= 7; streams += 2) {
            pla_examples cut;
            pla_apply_options options = {true, .window = 6, .streams = streams};
            MUST(pla_transform_apply_with(got.transform, data, &options, &cut, &error));
            size_t lost = streams == 1 && length > 6 ? (length - 1) % 6 : 0;
            assert_int_equal(follow_streams(&cut, 3), length - 1 - lost);
            pla_examples_free(&cut);
        }
        release(&got);
    }
}

static void a_damaged_shape_is_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"{'kind':'text','characters':'ba','steps':5,'ragged':false,'step_targets':true}",
         "sorted"},
        {"{'kind':'text','characters':'a','steps':5,'ragged':false,'step_targets':true}", "size"},
        {"{'kind':'texts','characters':'ab','steps':0,'ragged':true,'step_targets':false}",
         "steps"},
        {"{'kind':'symbols','symbols':[1,4294967298],'steps':1}", "32-bit"},
        {"{'kind':'pictures','height':1000000,'width':1000000,'columns':1,'offset':0,'scale':1,"
         "'fill':0,'missing_flag':false}",
         "limits"},
        {"{'kind':'columns'}", "inputs"},
    };
    for (size_t i = 0; i < PLA_COUNT(cases); i++) {
        char text[256];
        (void)snprintf(text, sizeof text,
                       "{'inputs':%s,'target':{'task':'classes','name':'y','labels':['a','b']}}",
                       cases[i][0]);
        for (char *quote; (quote = strchr(text, '\''));)
            *quote = '"';
        json_t *json = json_loads(text, 0, NULL);
        pla_transform *transform;
        REFUSED(pla_transform_from_json(json, &transform, &error), cases[i][1]);
        json_decref(json);
    }
}

/* Under the sanitizers, this covers a step that is written anew, a stepper, and generating. */
static void a_fed_text_is_continued(void **state) {
    (void)state;
    pla_data *parts[2];
    pla_model *model;
    pla_trainer *trainer;
    MUST(pla_data_from_text("aébaébaébaébaébaébaéb", &parts[0], &error));
    MUST(pla_data_from_text("éba", &parts[1], &error));
    const char *const nets[] = {"embedding 4, gru 4", "conv 4 3 pad=causal, tanh"};
    for (size_t n = 0; n < PLA_COUNT(nets); n++) {
        MUST(pla_model_create(parts[0], &(pla_model_options){.net = nets[n]}, &model, &error));
        pla_train_options options = {
            .rate = 0.05, .batch = 2, .unroll = 4, .threads = 1, .watch = true};
        MUST(pla_trainer_create(model, NULL, &options, &trainer, &error));
        for (int feed = 0; feed < 40; feed++)
            MUST(pla_trainer_feed(trainer, parts[feed % 2], PLA_FEED_EPOCH, NULL, NULL, NULL,
                                  &error));
        char *text;
        pla_remarks remarks;
        MUST(pla_generate(model, "?aé", &(pla_generate_options){7, .greedy = true}, &text, &remarks,
                          &error));
        assert_string_equal(text, "baébaéb");
        assert_int_equal(remarks.unseen_symbols, 1);
        free(text);
        pla_trainer_free(trainer);
        pla_model_free(model);
    }
    pla_data_free(parts[0]);
    pla_data_free(parts[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_survive_spelling),
        cmocka_unit_test(planes_are_interleaved_and_scaled_by_channel),
        cmocka_unit_test(unpadded_sequences_go_in_bands),
        cmocka_unit_test(padding_is_never_read),
        cmocka_unit_test(a_repeated_name_is_on_one_side_of_a_split),
        cmocka_unit_test(each_row_of_a_batch_follows_the_text),
        cmocka_unit_test(a_damaged_shape_is_refused),
        cmocka_unit_test(a_fed_text_is_continued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
