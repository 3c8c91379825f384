/* What only a C caller does with signals: parts of a picture, work in place, chunks and samples. */
#include "checks.h"
#include "test_formats.h"

enum { HEIGHT = 13, WIDTH = 17, CHANNELS = 3, VALUES = HEIGHT * WIDTH * CHANNELS };

static const pla_dimensions shape = {HEIGHT, WIDTH, CHANNELS};

static void fill(float *values, size_t count) {
    pla_random stream = seeded(0);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)pla_random_uniform(&stream);
}

static void patches_join_in_any_parts(void **state) {
    (void)state;
    pla_random stream = seeded(1);
    float picture[VALUES], part[5 * 36 * CHANNELS];
    fill(picture, VALUES);
    for (int trial = 0; trial < 30; trial++) {
        pla_framing framing = {.cut = PLA_CUT_PATCHES, .size = (size_t)between(&stream, 1, 6)};
        framing.hop = (size_t)between(&stream, 1, (int)framing.size);
        float joined[VALUES] = {0};
        size_t total, length;
        MUST(pla_count_cuts(&framing, &shape, &total, &length, &error));
        for (size_t first = 0, count; first < total; first += count) {
            count = (size_t)between(&stream, 0, total - first < 5 ? (int)(total - first) : 5);
            MUST(pla_cut_signals(&framing, &shape, picture, first, count, part, &error));
            MUST(pla_join_signals(&framing, &shape, part, first, count, joined, &error));
        }
        for (size_t i = 0; i < VALUES; i++)
            NEAR(joined[i], picture[i], 1e-5);
        MUST_FAIL(pla_cut_signals(&framing, &shape, picture, total, 1, part, &error),
                  PLA_ERROR_DATA, "were cut");
    }
}

static void denoising_in_place_changes_nothing(void **state) {
    (void)state;
    float noisy[VALUES], clean[VALUES];
    fill(noisy, VALUES);
    noisy[VALUES / 2] = 9; /* so that some patches need atoms */
    const pla_denoise_options options = {.sigma = 0.6, .patch = 2, .atoms = 4, .threads = 1};
    MUST(pla_denoise(&shape, noisy, &options, clean, NULL, &error));
    assert_memory_not_equal(noisy, clean, sizeof clean);
    MUST(pla_denoise(&shape, noisy, &options, noisy, NULL, &error));
    assert_memory_equal(noisy, clean, sizeof clean);
}

static void a_picture_keeps_its_sixteen_bits_and_its_opacity(void **state) {
    (void)state;
    float values[VALUES];
    fill(values, VALUES);
    pla_image image = {values, HEIGHT, WIDTH, CHANNELS, 16, values + 1, NULL, 0}, back;
    MUST(pla_image_write("a.png", &image, &error));
    MUST(pla_image_read("a.png", &(pla_image_options){.keep_opacity = true}, &back, &error));
    for (size_t i = 0; i < VALUES; i++) {
        NEAR(back.values[i], values[i], 1e-5);
        NEAR(back.opacity[i / CHANNELS], image.opacity[i / CHANNELS], 1e-5);
    }
    pla_image_free(&back);
}

static void write_counting_rows(const char *path, int count, bool commit) {
    pla_row_writer *writer;
    MUST(pla_row_writer_create(path, &(pla_row_options){.columns = 1}, &writer, &error));
    for (int i = 0; i < count; i++)
        MUST(pla_row_writer_add(writer, &(float){(float)i}, 1, &error));
    if (commit)
        MUST(pla_row_writers_commit(&writer, 1, &error));
    pla_row_writer_free(writer);
}

static pla_status expect_counting(const pla_array *signals, void *context, pla_error *error) {
    (void)error;
    int *seen = context;
    assert_in_range(signals->rows, 1, 7);
    for (size_t i = 0; i < signals->rows; i++)
        assert_int_equal((int)((const float *)signals->values)[i], (*seen)++);
    return PLA_OK;
}

static void rows_come_back_in_chunks_unless_never_committed(void **state) {
    (void)state;
    static const char *const paths[] = {"a.npy", "a.csv", "a.mtx"};
    for (size_t i = 0; i < PLA_COUNT(paths); i++) {
        write_counting_rows(paths[i], 100, true);
        write_counting_rows(paths[i], 3, false);
        int seen = 0;
        MUST(pla_signals_scan(paths[i], NULL, 7, expect_counting, &seen, &(pla_origin){0}, &error));
        assert_int_equal(seen, 100);
    }
}

static void a_sample_is_even_and_within_its_bytes(void **state) {
    (void)state;
    write_counting_rows("a.npy", 10000, true);
    pla_array sample;
    pla_origin origin;
    MUST(pla_signals_sample((const char *const[]){"a.npy", NULL}, NULL, SIZE_MAX,
                            1000 * sizeof(float), 0, &sample, &origin, &error));
    assert_int_equal(sample.rows, 1000);
    assert_int_equal(origin.count, 10000);
    int tenths[10] = {0};
    for (size_t i = 0; i < sample.rows; i++)
        tenths[(int)((const float *)sample.values)[i] / 1000]++;
    for (size_t i = 0; i < PLA_COUNT(tenths); i++)
        assert_in_range(tenths[i], 70, 130);
    free((void *)sample.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_join_in_any_parts),
        cmocka_unit_test(denoising_in_place_changes_nothing),
        cmocka_unit_test(a_picture_keeps_its_sixteen_bits_and_its_opacity),
        cmocka_unit_test(rows_come_back_in_chunks_unless_never_committed),
        cmocka_unit_test(a_sample_is_even_and_within_its_bytes),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
