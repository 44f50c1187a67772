#include "solver/segment/segment.h"

#include "solver/segment/borders.h"
#include "solver/segment/cells.h"
#include "solver/segment/enlarge.h"
#include "solver/segment/windows.h"

enum {
    DEFAULT_ATOMS = 96,
};

/* Grey textures can differ only in faint directions, which a lambda that follows the strongest
 * would drop. This one keeps those along which the atoms spread by more than about 0.025. */
#define GREY_LAMBDA_PER_ATOM 6e-4

segment_settings segment_defaults(void) {
    return (segment_settings){.atoms = DEFAULT_ATOMS, .solve = solve_defaults()};
}

void segmentation_free(segmentation *found) {
    if (!found)
        return;
    free(found->labels);
    free(found->points);
    if (found->fitted)
        model_release(found->fitted);
    free(found);
}

static spdlrr_status check_settings(const segment_settings *settings, spdlrr_error *error) {
    if (settings->k > SEGMENT_MAX_REGIONS || settings->window > SEGMENT_MAX_WINDOW)
        return FAIL(error, SPDLRR_LIMIT, "the limits are %d regions and a window of %d pixels",
                    SEGMENT_MAX_REGIONS, SEGMENT_MAX_WINDOW);
    if (settings->k == 0 && settings->method != SEGMENT_REGIONS)
        return FAIL(error, SPDLRR_INVALID, "normalised cuts need the number of regions");
    if (settings->atoms == 0)
        return FAIL(error, SPDLRR_INVALID, "the dictionary needs at least one atom");
    return SPDLRR_OK;
}

static size_t renumber(uint8_t *labels, size_t area) {
    uint8_t numbers[SEGMENT_MAX_REGIONS] = {0}, count = 0; /* one more than the new label */
    for (size_t at = 0; at < area; at++) {
        if (numbers[labels[at]] == 0)
            numbers[labels[at]] = ++count;
        labels[at] = numbers[labels[at]] - 1;
    }
    return count;
}

static spdlrr_status label_pixels(pool *threads, const pixel_features *features, cell_grid grid,
                                  const segment_settings *settings, segmentation *found,
                                  spdlrr_error *error) {
    size_t width = features->width, height = features->height;
    AUTO_FREE int *cells = NEW(int, grid.rows, grid.columns);
    AUTO_FREE uint8_t *labels = NEW(uint8_t, height, width);
    if (!cells || !labels)
        return FAIL_MEMORY(error);
    TRY(cells_label(threads, settings, found, cells, error));
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            labels[y * width + x] = cells[y / grid.cell * grid.columns + x / grid.cell];
    size_t count = renumber(labels, width * height);
    if (settings->method == SEGMENT_REGIONS)
        TRY(borders_settle(threads, features, found->window, count, labels, error));
    TRY(labels_enlarge(threads, (label_image){width, height, labels},
                       (label_image){found->width, found->height, found->labels}, error));
    found->count = renumber(found->labels, found->width * found->height);
    return SPDLRR_OK;
}

spdlrr_status segment_planes(pool *threads, const planes *picture, const segment_settings *settings,
                             size_t width, size_t height, segmentation **result,
                             spdlrr_error *error) {
    TRY(check_settings(settings, error));
    AUTO_FREE pixel_features *features = NULL;
    TRY(pixels_describe(picture, settings->descriptor, &features, error));
    cell_grid grid =
        windows_plan(picture->width, picture->height, SEGMENT_MAX_CELLS, settings->window);
    AUTO(segmentation) segmentation *found = NEW(segmentation, 1, 1);
    if (!found)
        return FAIL_MEMORY(error);
    *found = (segmentation){
        .width = width,
        .height = height,
        .labels = NEW(uint8_t, height, width),
        .columns = grid.columns,
        .rows = grid.rows,
        .cell = grid.cell,
        .window = windows_side(grid),
        .dimension = PIXEL_FEATURES,
        .points = NEW(double, grid.rows *grid.columns, PIXEL_FEATURES *PIXEL_FEATURES),
    };
    if (!found->labels || !found->points)
        return FAIL_MEMORY(error);
    TRY(windows_describe(features, grid, found->points, error));
    segment_settings chosen = *settings;
    chosen.atoms = size_min(chosen.atoms, grid.rows * grid.columns);
    if (chosen.solve.lambda == 0 && chosen.descriptor == PIXELS_RICH && features->grey)
        chosen.solve.lambda = GREY_LAMBDA_PER_ATOM * chosen.atoms;
    TRY(label_pixels(threads, features, grid, &chosen, found, error));
    *result = TAKE(found);
    return SPDLRR_OK;
}
