#include "ingest/vision/segmenter.h"
#include "solver/base/random.h"
#include "solver/segment/enlarge.h"
#include "solver/segment/regions.h"
#include "solver/segment/windows.h"
#include "solver/tasks/matching.h"
#include "tests/support/check.h"
#include "tests/vision/pictures.h"

enum {
    WIDTH = 72,
    HEIGHT = 60,
    AREA = WIDTH * HEIGHT,
    D = PIXEL_FEATURES,
};

/* A disc on a slanted border. */
static int region_at(double x, double y) {
    return hypot(x - 36, y - 30) < 16 ? 2 : x + 0.4 * y > 48;
}

static double accuracy_of(const int *labels) {
    int truth[AREA];
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            truth[y * WIDTH + x] = region_at(x, y);
    double accuracy = 0;
    CHECK_OK(matching_accuracy(labels, truth, AREA, &accuracy, &failure));
    return accuracy;
}

static segmentation *segment(const uint8_t *bytes, size_t width, size_t height, size_t channels,
                             segment_settings settings, size_t thread_count) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(thread_count, &threads, &failure));
    AUTO(frame) frame *picture = pictures_wrap(bytes, width, height, channels);
    segmentation *found = NULL;
    CHECK_OK(segmenter_run(threads, picture, &settings, &found, &failure));
    return found;
}

Test(segments, textures_of_one_mean_are_parted_alike_in_any_format_and_on_any_threads) {
    uint8_t grey[AREA], rgb[AREA][3];
    uint64_t seed = 1;
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++) {
            double waves[] = {sin(1.4 * x), sin(1.4 * y), random_normal(&seed) / 2};
            grey[y * WIDTH + x] = 128 + 50 * waves[region_at(x, y)] + 5 * random_normal(&seed);
            memset(rgb[y * WIDTH + x], grey[y * WIDTH + x], 3);
        }
    segment_settings settings = segment_defaults();
    settings.k = 3;
    settings.atoms = 32;
    AUTO(segmentation) segmentation *one = segment(grey, WIDTH, HEIGHT, 1, settings, 1);
    AUTO(segmentation) segmentation *two = segment(rgb[0], WIDTH, HEIGHT, 3, settings, 2);
    int labels[AREA];
    size_t differences = 0;
    for (size_t at = 0; at < AREA; at++) {
        labels[at] = one->labels[at];
        differences += one->labels[at] != two->labels[at];
    }
    CHECK_NEAR(accuracy_of(labels), 1, 0.04);
    cr_assert_lt(differences, AREA / 200);
}

Test(segments, the_number_of_regions_is_found_in_noise_that_defeats_single_cells) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    static double vectors[AREA][4];
    int labels[AREA];
    uint64_t seed = 2;
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            for (int k = 0; k < 4; k++)
                vectors[y * WIDTH + x][k] =
                    (k == 3 ? 4 : 1) * random_normal(&seed) + 2 * (k == region_at(x, y));
    CHECK_OK(regions_grow(threads, vectors[0], WIDTH, HEIGHT, 4, 1, 0, labels, &failure));
    CHECK_NEAR(accuracy_of(labels), 1, 0.06);
}

Test(segments, sharp_edges_between_flat_colours_get_no_region_and_no_halo) {
    uint8_t grey[AREA];
    segment_settings settings = segment_defaults();
    settings.k = 2;
    settings.atoms = 32;
    for (size_t at = 0; at < AREA; at++)
        grey[at] = (at % WIDTH < WIDTH / 2) == (at < AREA / 2) ? 0 : 255;
    AUTO(segmentation) segmentation *found = segment(grey, WIDTH, HEIGHT, 1, settings, 1);
    size_t wrong = 0;
    for (size_t at = 0; at < AREA; at++)
        wrong += found->labels[at] != grey[at] / 255;
    CHECK_NEAR(wrong, 0, 10);
}

Test(segments, flat_tiny_and_thin_pictures_work) {
    static const size_t sizes[][2] = {{1, 1}, {2, 3}, {90, 1}, {1, 90}, {20, 20}};
    segment_settings settings = segment_defaults();
    settings.atoms = 16;
    for (size_t k = 0; k < 5; k++) {
        size_t width = sizes[k][0], height = sizes[k][1];
        AUTO_FREE uint8_t *flat = NEW(uint8_t, height, 3 * width);
        AUTO_FREE uint8_t *noisy = pictures_paint(k, width, height, 3, 30);
        settings.k = 0;
        AUTO(segmentation) segmentation *one = segment(flat, width, height, 3, settings, 1);
        cr_assert_eq(one->count, 1);
        settings.k = 4;
        AUTO(segmentation) segmentation *four = segment(noisy, width, height, 3, settings, 1);
        cr_assert_eq(four->count, size_min(4, width * height));
    }
}

Test(segments, windows_from_the_integral_image_equal_plain_sums) {
    static float values[3 * AREA];
    uint64_t seed = 3;
    for (size_t k = 0; k < (size_t)3 * AREA; k++)
        values[k] = random_uniform(&seed);
    AUTO_FREE pixel_features *features = NULL;
    CHECK_OK(
        pixels_describe(&(planes){3, WIDTH, HEIGHT, values}, PIXELS_PAPER, &features, &failure));
    cell_grid grid = windows_plan(WIDTH, HEIGHT, 100, 21);
    cr_assert(grid.cell == 7 && grid.reach == 1);
    AUTO_FREE double *points = NEW(double, grid.rows *grid.columns, D *D);
    CHECK_OK(windows_describe(features, grid, points, &failure));
    for (size_t entry = 0; entry < grid.rows * grid.columns * D * D; entry += 7) {
        size_t cell = entry / D / D, i = entry / D % D, j = entry % D;
        double sum = 0, count = 0;
        for (size_t at = 0; at < AREA; at++)
            if (abs((int)(at % WIDTH / 7 - cell % grid.columns)) <= 1 &&
                abs((int)(at / WIDTH / 7 - cell / grid.columns)) <= 1) {
                sum += (double)features->values[i * AREA + at] * features->values[j * AREA + at];
                count++;
            }
        CHECK_NEAR(points[entry], sum / count + (i == j ? 1e-5 : 0), 1e-12);
    }
}

Test(segments, enlarged_labels_follow_the_curve_more_closely_than_steps_do) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(1, &threads, &failure));
    static uint8_t small[HEIGHT][WIDTH], large[5 * HEIGHT][5 * WIDTH];
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            small[y][x] = region_at(x, y);
    label_image to = {sizeof *large, sizeof large / sizeof *large, large[0]};
    CHECK_OK(labels_enlarge(threads, (label_image){WIDTH, HEIGHT, small[0]}, to, &failure));
    size_t wrong = 0, wrong_in_steps = 0;
    for (size_t y = 0; y < to.height; y++)
        for (size_t x = 0; x < to.width; x++) {
            int truth = region_at((x - 2.0) / 5, (y - 2.0) / 5);
            wrong += large[y][x] != truth;
            wrong_in_steps += small[y / 5][x / 5] != truth;
        }
    cr_assert_lt(wrong, 0.8 * wrong_in_steps);
}
