#include "ingest/vision/image.h"
#include "ingest/vision/scaler.h"
#include "solver/base/random.h"
#include "tests/support/check.h"
#include "tests/vision/pictures.h"

enum {
    WIDTH = 37,
    HEIGHT = 22,
    PIXELS = WIDTH * HEIGHT,
};

Test(frames, sample_types_channel_orders_and_alpha_give_the_same_picture) {
    AUTO_FREE uint8_t *rgb = pictures_paint(1, WIDTH, HEIGHT, 3, 30);
    static uint16_t deep[PIXELS * 4];
    static float narrow[PIXELS * 4];
    static double wide[PIXELS * 4];
    static uint8_t bytes[PIXELS * 4];
    for (size_t k = 0; k < (size_t)PIXELS * 3; k++) {
        size_t at = k / 3 * 4 + 2 - k % 3;
        bytes[at] = rgb[k];
        deep[at] = rgb[k] * 257;
        narrow[at] = wide[at] = rgb[k] / 255.0;
    }
    const void *data[] = {bytes, deep, narrow, wide};
    for (sample_type type = SAMPLE_UINT8; type <= SAMPLE_FLOAT64; type++) {
        AUTO(frame) frame *picture = NULL;
        raw_pixels raw = {data[type], WIDTH, HEIGHT, 4, 0, type, true};
        CHECK_OK(frame_wrap(&raw, NULL, NULL, &picture, &failure));
        CHECK_NEAR(pictures_difference(picture, rgb, 3), 0, 0);
    }
}

static void count_release(void *count) {
    ++*(int *)count;
}

Test(frames, the_owner_is_released_once_also_when_the_pixels_are_refused) {
    float pixels[] = {0, 1, NAN, 0};
    raw_pixels raw = {pixels, 2, 1, 1, 0, SAMPLE_FLOAT32, false};
    int released = 0;
    frame *picture = NULL;
    CHECK_OK(frame_wrap(&raw, count_release, &released, &picture, &failure));
    frame_release(frame_retain(picture));
    cr_assert_eq(released, 0);
    frame_release(picture);
    raw.height = 2;
    CHECK_FAILS(frame_wrap(&raw, count_release, &released, &picture, &failure), SPDLRR_INVALID,
                "row 1, column 0");
    raw.height = 0;
    CHECK_FAILS(frame_wrap(&raw, count_release, &released, &picture, &failure), SPDLRR_INVALID,
                "empty");
    cr_assert_eq(released, 3);
}

static double surface(double u, double v) {
    return 0.5 + 0.2 * cos(M_PI * u) + 0.2 * cos(M_PI * v);
}

Test(frames, every_instruction_set_scales_a_smooth_surface_to_its_values) {
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 40; trial++) {
        size_t sizes[4]; /* from and to, each 16 to 400 */
        for (size_t k = 0; k < 4; k++)
            sizes[k] = 16 * pow(25, random_uniform(&seed));
        AUTO_FREE double *samples = NEW(double, sizes[1], sizes[0]);
        for (size_t y = 0; y < sizes[1]; y++)
            for (size_t x = 0; x < sizes[0]; x++)
                samples[y * sizes[0] + x] = surface((x + 0.5) / sizes[0], (y + 0.5) / sizes[1]);
        AUTO(frame) frame *picture = NULL;
        raw_pixels raw = {samples, sizes[0], sizes[1], 1, 0, SAMPLE_FLOAT64, false};
        CHECK_OK(frame_wrap(&raw, NULL, NULL, &picture, &failure));
        AUTO_FREE float *space = NEW(float, 1, row_pitch(sizes[2]));
        float *row = space + ROW_MARGIN;
        for (isa set = ISA_BASELINE; set <= isa_best(); set++) {
            AUTO(scaler) scaler *reader = NULL;
            CHECK_OK(scaler_new(set, &reader, &failure));
            CHECK_OK(scaler_start(reader, picture, sizes[2], sizes[3], SCALER_LUMA, &failure));
            double total = 0;
            for (size_t y = 0; y < sizes[3]; y++) {
                scaler_row(reader, y, &row);
                for (size_t x = 0; x < sizes[2]; x++)
                    total += pow(row[x] - surface((x + 0.5) / sizes[2], (y + 0.5) / sizes[3]), 2);
            }
            CHECK_NEAR(sqrt(total / (sizes[2] * sizes[3])), 0, 4e-4);
        }
    }
}

Test(frames, bytes_scale_as_reals_do_in_every_layout_and_orientation) {
    uint64_t seed = 5;
    for (size_t trial = 0; trial < 96; trial++) {
        size_t channels = 1 + trial % 4, width = 100 + 300 * random_uniform(&seed), height = 45;
        AUTO_FREE uint8_t *bytes = pictures_paint(trial, width, height, channels, 40);
        AUTO_FREE double *reals = NEW(double, height, width *channels);
        for (size_t k = 0; k < channels * width * height; k++)
            reals[k] = bytes[k] / 255.0;
        bool bgr = trial / 4 % 2;
        orientation turn = trial < 64 ? ORIENTATION_UPRIGHT + trial / 8 : ORIENTATION_UPRIGHT;
        layout views[] = {
            layout_of_raw(&(raw_pixels){bytes, width, height, channels, 0, SAMPLE_UINT8, bgr}),
            layout_of_raw(&(raw_pixels){reals, width, height, channels, 0, SAMPLE_FLOAT64, bgr}),
        };
        AUTO(frame) frame *packed = NULL, *plain = NULL;
        CHECK_OK(frame_new(&views[0], turn, NULL, NULL, &packed, &failure));
        CHECK_OK(frame_new(&views[1], turn, NULL, NULL, &plain, &failure));
        descriptor_settings settings = {.kind = DESCRIPTOR_COLOR,
                                        .area = 100 * pow(100, random_uniform(&seed))};
        AUTO_FREE double *expected = pictures_describe(plain, settings, ISA_BASELINE);
        for (isa set = ISA_BASELINE; set <= isa_best(); set++) {
            AUTO_FREE double *matrix = pictures_describe(packed, settings, set);
            CHECK_NEAR(pictures_distance(9, expected, matrix), 0, 1e-3);
        }
    }
}

Test(frames, packed_colours_of_any_size_are_reduced_as_reals_are) {
    uint64_t seed = 7;
    for (size_t trial = 0; trial < 200; trial++) {
        size_t channels = 3 + trial % 2, width = 1 + trial,
               height = pow(600, random_uniform(&seed));
        size_t narrow = pow(width, random_uniform(&seed)), count = width * height * channels;
        AUTO_FREE uint8_t *bytes = NEW(uint8_t, 1, count);
        AUTO_FREE float *reals = NEW(float, 1, count), *space = NEW(float, 2, row_pitch(narrow));
        for (size_t k = 0; k < count; k++) {
            bytes[k] = 192 + random_below(&seed, 64);
            reals[k] = bytes[k] / 255.0F;
        }
        AUTO(frame) frame *packed = pictures_wrap(bytes, width, height, channels), *plain = NULL;
        raw_pixels raw = {reals, width, height, channels, 0, SAMPLE_FLOAT32, false};
        CHECK_OK(frame_wrap(&raw, NULL, NULL, &plain, &failure));
        float *rows[] = {space + ROW_MARGIN, space + row_pitch(narrow) + ROW_MARGIN};
        for (isa set = ISA_BASELINE; set <= isa_best(); set++) {
            AUTO(scaler) scaler *reader = NULL;
            CHECK_OK(scaler_new(set, &reader, &failure));
            for (size_t k = 0; k < 2; k++) {
                CHECK_OK(
                    scaler_start(reader, k ? plain : packed, narrow, 2, SCALER_LUMA, &failure));
                scaler_row(reader, trial / 2 % 2, &rows[k]);
            }
            double total = 0;
            for (size_t x = 0; x < narrow; x++)
                total += pow(rows[0][x] - rows[1][x], 2);
            CHECK_NEAR(sqrt(total / narrow), 0, 1e-5);
        }
    }
}

Test(images, a_png_reads_back_unchanged_and_a_thumbnail_nearly) {
    for (size_t channels = 1; channels <= 3; channels += 2) {
        AUTO_FREE uint8_t *pixels = pictures_paint(4, 200, 100, channels, 0);
        AUTO_FREE uint8_t *smaller = pictures_paint(4, 96, 48, channels, 0);
        AUTO_FREE void *png = NULL, *jpeg = NULL;
        size_t size = 0;
        AUTO(frame) frame *picture = NULL, *thumbnail = NULL;
        CHECK_OK(image_encode_png(pixels, 200, 100, channels, &png, &size, &failure));
        CHECK_OK(image_decode(png, size, 0, &picture, &failure));
        CHECK_NEAR(pictures_difference(picture, pixels, channels), 0, 0);
        CHECK_OK(image_thumbnail(picture, 96, &jpeg, &size, &failure));
        CHECK_OK(image_decode(jpeg, size, 0, &thumbnail, &failure));
        cr_assert(frame_width(thumbnail) == 96 && frame_height(thumbnail) == 48);
        cr_assert_eq(frame_has_color(thumbnail), channels == 3);
        CHECK_NEAR(pictures_difference(thumbnail, smaller, channels), 0, 4);
    }
}

Test(images, oversized_truncated_and_foreign_images_are_refused) {
    AUTO_FREE uint8_t *pixels = pictures_paint(5, 100, 80, 3, 30);
    AUTO(frame) frame *picture = pictures_wrap(pixels, 100, 80, 3);
    void *bytes[2];
    size_t sizes[2];
    CHECK_OK(image_encode_png(pixels, 100, 80, 3, &bytes[0], &sizes[0], &failure));
    CHECK_OK(image_thumbnail(picture, 100, &bytes[1], &sizes[1], &failure));
    frame *none = NULL;
    for (size_t k = 0; k < 2; k++) {
        CHECK_FAILS(image_decode(bytes[k], sizes[k], 7999, &none, &failure), SPDLRR_LIMIT,
                    "100x80");
        for (size_t size = 8; size < sizes[k] - 16; size += size / 2)
            CHECK_FAILS(image_decode(bytes[k], size, 0, &none, &failure), SPDLRR_INVALID,
                        "damaged");
        free(bytes[k]);
    }
    CHECK_FAILS(image_decode("P5 1 1 255 x", 12, 0, &none, &failure), SPDLRR_INVALID, "neither");
    cr_assert_null(none);
}
