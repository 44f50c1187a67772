#include "solver/geometry/spd.h"
#include "tests/support/check.h"
#include "tests/vision/pictures.h"

enum {
    WIDTH = 83,
    HEIGHT = 71,
};

static const uint8_t *pixel(const uint8_t *rgb, int x, int y) {
    return rgb + 3 * (size_t)(fmin(fmax(y, 0), HEIGHT - 1) * WIDTH + fmin(fmax(x, 0), WIDTH - 1));
}

static double luma(const uint8_t *rgb, int x, int y) {
    const uint8_t *p = pixel(rgb, x, y);
    return (0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2]) / 255;
}

static double hue(const uint8_t *p) {
    double top = fmax(p[0], fmax(p[1], p[2])), spread = top - fmin(p[0], fmin(p[1], p[2]));
    if (spread == 0)
        return 0;
    int k = top == p[0] ? 0 : top == p[1] ? 1 : 2;
    return (2 * k + (p[(k + 1) % 3] - p[(k + 2) % 3]) / spread) / 6;
}

/* The definitions of docs/descriptors.md, for pixel (x, y) at (u, v) within its region. */
static void plain_features(descriptor_kind kind, const uint8_t *rgb, int x, int y, double u,
                           double v, double *features) {
    const uint8_t *p = pixel(rgb, x, y);
    double r = p[0] / 255.0, g = p[1] / 255.0, b = p[2] / 255.0, i = luma(rgb, x, y);
    double dx = (luma(rgb, x + 1, y) - luma(rgb, x - 1, y)) / 2;
    double dy = (luma(rgb, x, y + 1) - luma(rgb, x, y - 1)) / 2;
    double dxx = luma(rgb, x + 1, y) + luma(rgb, x - 1, y) - 2 * i;
    double dyy = luma(rgb, x, y + 1) + luma(rgb, x, y - 1) - 2 * i;
    double slant = (fabs(dx + dy) + 1e-4) / (hypot(dx, dy) + 1e-4);
    double dh = remainder(hue(pixel(rgb, x, y + 1)) - hue(pixel(rgb, x, y - 1)), 1) / 2;
    double all[][9] = {
        [DESCRIPTOR_TEXTURE] = {i, fabs(dx), fabs(dy), fabs(dxx), fabs(dyy)},
        [DESCRIPTOR_COLOR] = {u, v, r, g, b, fabs(dx), fabs(dy), fabs(dxx), fabs(dyy)},
        [DESCRIPTOR_FACE] = {u, r, g, b, i, fabs(dx), fabs(dy), slant, fabs(dh)},
        [DESCRIPTOR_RICH] = {i, dx, dy, dxx, dyy, sqrt(fabs(dx)), sqrt(fabs(dy)), sqrt(fabs(dxx)),
                             sqrt(fabs(dyy))},
    };
    memcpy(features, all[kind], sizeof all[kind]);
}

static void plain_moments(descriptor_settings settings, const uint8_t *rgb, int left, int top,
                          int width, int height, double *matrix) {
    size_t d = descriptor_dimension(settings.kind), count = size_min(d, 9);
    double mean[9] = {0}, features[9];
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            plain_features(settings.kind, rgb, left + x, top + y, x / (width - 1.0),
                           y / (height - 1.0), features);
            for (size_t i = 0; i < count; i++) {
                mean[i] += features[i] / (width * height);
                for (size_t j = 0; j < count; j++)
                    matrix[i * d + j] += features[i] * features[j] / (width * height);
            }
        }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            matrix[i * d + j] += (i == j ? 1e-6 : 0) - (settings.uncentred ? 0 : mean[i] * mean[j]);
}

static void compare_with_plain(descriptor_settings settings, const uint8_t *rgb, isa set) {
    AUTO(frame) frame *picture = pictures_wrap(rgb, WIDTH, HEIGHT, 3);
    AUTO_FREE double *matrices = pictures_describe(picture, settings, set);
    size_t d = descriptor_dimension(settings.kind);
    int width = settings.block ? settings.block : WIDTH;
    int height = settings.block ? settings.block : HEIGHT;
    for (size_t k = 0; k < descriptor_count(&settings, picture); k++) {
        double plain[18 * 18] = {0};
        int left = k % (WIDTH / width) * width, top = k / (WIDTH / width) * height;
        int upper = settings.kind == DESCRIPTOR_FACE ? height / 2 : height;
        plain_moments(settings, rgb, left, top, width, upper, plain);
        if (upper < height)
            plain_moments(settings, rgb, left, top + upper, width, height - upper,
                          plain + 9 * (d + 1));
        CHECK_NEAR(pictures_distance(d, plain, matrices + k * d * d), 0, 5e-3);
    }
}

Test(descriptors, every_instruction_set_agrees_with_the_definitions) {
    AUTO_FREE uint8_t *rgb = pictures_paint(1, WIDTH, HEIGHT, 3, 30);
    static const size_t blocks[] = {0, 13, 32, 70};
    for (isa set = ISA_BASELINE; set <= isa_best(); set++)
        for (descriptor_kind kind = DESCRIPTOR_TEXTURE; kind <= DESCRIPTOR_RICH; kind++)
            for (size_t k = 0; k < 8; k++)
                compare_with_plain((descriptor_settings){kind, blocks[k / 2], k % 2, 0}, rgb, set);
}

Test(descriptors, flat_striped_and_grey_frames_give_valid_points) {
    uint8_t rgb[HEIGHT * WIDTH][3] = {0};
    AUTO(frame) frame *picture = pictures_wrap(rgb[0], WIDTH, HEIGHT, 3);
    AUTO_FREE uint8_t *grey = pictures_paint(2, WIDTH, HEIGHT, 1, 40);
    for (size_t pattern = 0; pattern < 5; pattern++) {
        for (size_t k = 0; k < (size_t)HEIGHT * WIDTH; k++) {
            int levels[] = {0, 255, k % WIDTH % 2 * 201, k < WIDTH ? 0 : 250, grey[k]};
            memset(rgb[k], levels[pattern], 3);
        }
        for (size_t variant = 0; variant < 16; variant++) {
            descriptor_settings settings = {DESCRIPTOR_TEXTURE + variant % 4, variant & 4 ? 16 : 0,
                                            variant & 8, 0};
            size_t d = descriptor_dimension(settings.kind);
            AUTO_FREE double *matrices = pictures_describe(picture, settings, isa_best());
            for (size_t k = 0; k < descriptor_count(&settings, picture); k++) {
                bool repaired = true;
                CHECK_OK(spd_admit(d, 1, matrices + k * d * d, 1e-15, k, &repaired, &failure));
                cr_assert_not(repaired);
            }
        }
    }
}

Test(descriptors, a_flat_block_is_the_floor_whatever_its_level) {
    uint8_t grey[16 * 16] = {0};
    AUTO(frame) frame *picture = pictures_wrap(grey, 16, 16, 1);
    for (int level = 0; level < 256; level += 51) {
        memset(grey, level, sizeof grey);
        AUTO_FREE double *matrix =
            pictures_describe(picture, (descriptor_settings){.block = 16}, isa_best());
        for (size_t k = 0; k < 81; k++)
            CHECK_NEAR(matrix[k], k % 10 == 0 ? 1e-6 : 0, 1e-10);
    }
}

Test(descriptors, a_resized_copy_lands_nearer_than_another_picture) {
    AUTO_FREE uint8_t *rgb = pictures_paint(1, 640, 480, 3, 40);
    AUTO_FREE uint8_t *other_rgb = pictures_paint(2, 640, 480, 3, 40);
    AUTO(frame) frame *picture = pictures_wrap(rgb, 640, 480, 3);
    AUTO(frame) frame *other = pictures_wrap(other_rgb, 640, 480, 3);
    descriptor_settings settings = {0};
    descriptor_settle(&settings, picture);
    AUTO_FREE double *own = pictures_describe(picture, settings, isa_best());
    AUTO_FREE double *foreign = pictures_describe(other, settings, isa_best());
    for (size_t width = 320; width <= 1280; width *= 4) {
        AUTO_FREE uint8_t *resized = NEW(uint8_t, width * 3 / 4, width * 3);
        CHECK_OK(frame_to_bytes(picture, width, width * 3 / 4, 3, resized, &failure));
        AUTO(frame) frame *copy = pictures_wrap(resized, width, width * 3 / 4, 3);
        AUTO_FREE double *moved = pictures_describe(copy, settings, isa_best());
        CHECK_NEAR(pictures_distance(9, own, moved), 0, pictures_distance(9, own, foreign) / 5);
    }
}

Test(descriptors, a_describer_keeps_nothing_of_earlier_frames) {
    AUTO(describer) describer *scratch = NULL;
    CHECK_OK(describer_new(isa_best(), &scratch, &failure));
    static const size_t sizes[][2] = {{90, 40}, {1, 1}, {300, 2}, {2, 300}, {90, 40}, {33, 57}};
    for (size_t k = 0; k < 6; k++) {
        descriptor_settings settings = {k % 2 ? DESCRIPTOR_COLOR : DESCRIPTOR_RICH, 0, false, 2000};
        AUTO_FREE uint8_t *rgb = pictures_paint(k, sizes[k][0], sizes[k][1], 3, 20);
        AUTO(frame) frame *picture = pictures_wrap(rgb, sizes[k][0], sizes[k][1], 3);
        AUTO_FREE double *fresh = pictures_describe(picture, settings, isa_best());
        double reused[81];
        CHECK_OK(describer_run(scratch, &settings, picture, reused, &failure));
        for (size_t entry = 0; entry < 81; entry++)
            CHECK_NEAR(reused[entry], fresh[entry], 0);
    }
}

Test(descriptors, the_kind_follows_the_pixel_format_and_the_area_is_capped) {
    AUTO_FREE uint8_t *black = NEW(uint8_t, 1000, 3000);
    AUTO(frame) frame *color = pictures_wrap(black, 1000, 1000, 3);
    AUTO(frame) frame *grey = pictures_wrap(black, 30, 20, 1);
    descriptor_settings large = {0}, small = {0};
    descriptor_settle(&large, color);
    descriptor_settle(&small, grey);
    cr_assert(large.kind == DESCRIPTOR_SCENE && large.area == DESCRIPTOR_SCENE_AREA);
    large = (descriptor_settings){.kind = DESCRIPTOR_COLOR};
    descriptor_settle(&large, color);
    cr_assert_eq(large.area, DESCRIPTOR_MAX_AREA);
    cr_assert(small.kind == DESCRIPTOR_RICH && small.area == 600);
    descriptor_settings footage = {0};
    frame_mark_footage(grey);
    descriptor_settle(&footage, grey);
    cr_assert(footage.kind == DESCRIPTOR_SCENE && footage.area == 600);

    AUTO(describer) describer *scratch = NULL;
    CHECK_OK(describer_new(isa_best(), &scratch, &failure));
    small.block = 21;
    CHECK_FAILS(describer_run(scratch, &small, grey, NULL, &failure), SPDLRR_INVALID,
                "30x20, smaller than a block of 21");
    CHECK_FAILS(descriptor_parse("sift", &small.kind, &failure), SPDLRR_INVALID, "choose texture");
}
