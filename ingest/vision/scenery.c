#include "ingest/vision/scenery.h"

#include "ingest/vision/layout.h"
#include "solver/base/random.h"

enum {
    PAN = 2, /* pixels a frame */
    WIDTH = DEMO_WIDTH + PAN * (DEMO_SCENE_FRAMES + DEMO_DISSOLVE_FRAMES),
};

struct scenery {
    uint8_t planes[DEMO_SCENES][3][DEMO_HEIGHT][WIDTH];
};

typedef struct color {
    double red, green, blue;
} color;

static double between(double from, double to, double share) {
    return from + (to - from) * fmin(fmax(share, 0), 1);
}

static color blend(color from, color to, double share) {
    return (color){between(from.red, to.red, share), between(from.green, to.green, share),
                   between(from.blue, to.blue, share)};
}

/* A fixed random number in [0, 1) for each cell of the grid. */
static double cell(double x, double y) {
    uint64_t state = (uint64_t)x * 4099 + (uint64_t)y;
    return random_uniform(&state);
}

/* Smooth noise with features about one unit across. */
static double noise(double x, double y) {
    double u = x - floor(x), v = y - floor(y);
    u *= u * (3 - 2 * u);
    v *= v * (3 - 2 * v);
    return between(between(cell(x, y), cell(x + 1, y), u),
                   between(cell(x, y + 1), cell(x + 1, y + 1), u), v);
}

static color paint_sea(double x, double y) {
    if (y < 90)
        return blend((color){0.45, 0.7, 0.95}, (color){1, 1, 1}, 3 * noise(x / 60, y / 16) - 1.6);
    return blend((color){0, 0.2, 0.4}, (color){0.3, 0.65, 0.75}, noise(x / 14, y / 2));
}

static color paint_wall(double x, double y) {
    double course = y / 16, brick = x / 40 + 0.5 * floor(course);
    if (course - floor(course) < 0.15 || brick - floor(brick) < 0.06)
        return (color){0.8, 0.77, 0.7};
    return blend((color){0.45, 0.15, 0.1}, (color){0.8, 0.4, 0.25},
                 0.7 * cell(brick, course) + 0.3 * noise(x / 2, y / 2));
}

static color paint_forest(double x, double y) {
    if (y > 150 * noise(x / 30, 7) && noise(x / 7 + y / 90, 3) > 0.72)
        return blend((color){0.15, 0.1, 0.05}, (color){0.4, 0.28, 0.15}, noise(x / 1.5, y / 12));
    return blend((color){0.02, 0.2, 0.05}, (color){0.55, 0.8, 0.25},
                 0.5 * noise(x / 3, y / 3) + 0.5 * noise(x / 20, y / 20));
}

static color paint_dunes(double x, double y) {
    double crest = y - 60 - 50 * noise(x / 110, 1);
    if (crest < 0)
        return blend((color){0.5, 0.25, 0.5}, (color){1, 0.65, 0.3}, y / 100);
    return blend((color){0.6, 0.35, 0.15}, (color){0.95, 0.75, 0.45},
                 0.5 + 0.3 * sin(crest / 2.5 + x / 9 + 6 * noise(x / 50, y / 30)));
}

static color paint_city(double x, double y) {
    if (y < 30 + 110 * cell(x / 36, 5))
        return blend((color){0.02, 0.02, 0.12}, (color){0.2, 0.15, 0.4}, y / 140);
    bool window = fmod(x, 9) > 4 && fmod(y, 12) > 5 && cell(x / 9, y / 12) > 0.55;
    return window ? (color){1, 0.85, 0.4} : (color){0.06, 0.06, 0.09};
}

static color paint_snow(double x, double y) {
    double depth = y - 20 - 100 * noise(x / 70, 9) - 20 * noise(x / 13, 2);
    if (depth < 0)
        return blend((color){0.15, 0.35, 0.75}, (color){0.6, 0.75, 0.95}, y / 140);
    return blend((color){0.35, 0.35, 0.42}, (color){0.97, 0.98, 1},
                 2.5 * noise((x + y) / 9, y / 14) - 0.6 + depth / 120);
}

scenery *scenery_new(void) {
    static color (*const painters[DEMO_SCENES])(double, double) = {
        paint_sea, paint_wall, paint_forest, paint_dunes, paint_city, paint_snow};
    scenery *backdrops = NEW(scenery, 1, 1);
    for (size_t scene = 0; backdrops && scene < DEMO_SCENES; scene++)
        for (size_t y = 0; y < DEMO_HEIGHT; y++)
            for (size_t x = 0; x < WIDTH; x++) {
                color at = painters[scene](x, y);
                double luma = LUMA_RED * at.red + LUMA_GREEN * at.green + LUMA_BLUE * at.blue;
                backdrops->planes[scene][0][y][x] = 16.5 + 219 * luma;
                backdrops->planes[scene][1][y][x] =
                    128.5 + 112 * (at.blue - luma) / (1 - LUMA_BLUE);
                backdrops->planes[scene][2][y][x] = 128.5 + 112 * (at.red - luma) / (1 - LUMA_RED);
            }
    return backdrops;
}

void scenery_draw(const scenery *backdrops, size_t number, uint8_t *const *planes,
                  const int *strides) {
    size_t scene = number / DEMO_SCENE_FRAMES, age = number % DEMO_SCENE_FRAMES;
    bool dissolving = scene == DEMO_DISSOLVED_SCENE && age < DEMO_DISSOLVE_FRAMES;
    unsigned share = dissolving ? 256 * (age + 1) / (DEMO_DISSOLVE_FRAMES + 1) : 256;
    for (size_t k = 0; k < 3; k++) {
        size_t step = k == 0 ? 1 : 2;
        for (size_t y = 0; y < DEMO_HEIGHT / step; y++) {
            const uint8_t *now = backdrops->planes[scene][k][y * step] + PAN * age;
            const uint8_t *before = dissolving ? backdrops->planes[scene - 1][k][y * step] +
                                                     PAN * (age + DEMO_SCENE_FRAMES)
                                               : now;
            uint8_t *row = planes[k] + y * strides[k];
            for (size_t x = 0; x < DEMO_WIDTH / step; x++)
                row[x] = (share * now[x * step] + (256 - share) * before[x * step]) / 256;
        }
    }
}
