#include "solver/segment/windows.h"

enum {
    PRODUCTS = PIXEL_FEATURES * (PIXEL_FEATURES + 1) / 2,
};

cell_grid windows_plan(size_t width, size_t height, size_t most_cells, size_t window) {
    size_t cell = 1;
    while (size_groups(width, cell) * size_groups(height, cell) > most_cells)
        cell++;
    /* Single pixels need a wider window to fill a matrix, as far as the picture has room. */
    size_t usual = cell == 1 ? size_min(4, size_min(width, height) / 28) : 2;
    size_t reach = window ? window / cell / 2 : size_max(2, usual);
    return (cell_grid){cell, size_groups(width, cell), size_groups(height, cell), reach};
}

/* Entry (row, column) gets the sums over all cells above and to the left of that corner. */
static void integrate(const pixel_features *features, cell_grid grid, double *integral) {
    size_t pitch = (grid.columns + 1) * PRODUCTS;
    for (size_t row = 0; row < grid.rows; row++) {
        double running[PRODUCTS] = {0};
        size_t bottom = size_min((row + 1) * grid.cell, features->height);
        for (size_t column = 0; column < grid.columns; column++) {
            size_t left = column * grid.cell;
            for (size_t y = row * grid.cell; y < bottom; y++)
                pixels_add_products(features, y * features->width + left,
                                    size_min(grid.cell, features->width - left), running);
            double *above = integral + row * pitch + (column + 1) * PRODUCTS;
            for (size_t k = 0; k < PRODUCTS; k++)
                above[pitch + k] = above[k] + running[k];
        }
    }
}

static void describe_window(const pixel_features *features, cell_grid grid, const double *integral,
                            size_t column, size_t row, double *point) {
    size_t left = column - size_min(column, grid.reach), top = row - size_min(row, grid.reach);
    size_t right = size_min(column + grid.reach + 1, grid.columns);
    size_t bottom = size_min(row + grid.reach + 1, grid.rows);
    double pixels = (size_min(right * grid.cell, features->width) - left * grid.cell) *
                    (size_min(bottom * grid.cell, features->height) - top * grid.cell);
    const double *upper = integral + (top * (grid.columns + 1) + left) * PRODUCTS;
    const double *lower = integral + (bottom * (grid.columns + 1) + left) * PRODUCTS;
    size_t across = (right - left) * PRODUCTS;
    for (size_t i = 0, k = 0; i < PIXEL_FEATURES; i++) {
        for (size_t j = 0; j <= i; j++, k++)
            point[i * PIXEL_FEATURES + j] = point[j * PIXEL_FEATURES + i] =
                (lower[across + k] - lower[k] - (upper[across + k] - upper[k])) / pixels;
        point[i * (PIXEL_FEATURES + 1)] += features->floors[i];
    }
}

spdlrr_status windows_describe(const pixel_features *features, cell_grid grid, double *points,
                               spdlrr_error *error) {
    AUTO_FREE double *integral = NEW(double, grid.rows + 1, (grid.columns + 1) * PRODUCTS);
    if (!integral)
        return FAIL_MEMORY(error);
    integrate(features, grid, integral);
    for (size_t cell = 0; cell < grid.rows * grid.columns; cell++)
        describe_window(features, grid, integral, cell % grid.columns, cell / grid.columns,
                        points + cell * PIXEL_FEATURES * PIXEL_FEATURES);
    return SPDLRR_OK;
}
