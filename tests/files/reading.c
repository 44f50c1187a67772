#include "tests/files/reading.h"

#include <unistd.h>

const char *put_text(const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    unlink(path);
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

char *get_text(const char *path) {
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "%s is missing", path);
    return text;
}

spdlrr_status read_points(const char *path, input_settings settings, point_set **result) {
    AUTO(pool) pool *threads = NULL;
    TRY(pool_new(2, &threads, &failure));
    AUTO(input_list) input_list *list = NULL;
    TRY(input_list_new(&path, 1, &settings, &list, &failure));
    descriptor_settings descriptor = {0};
    return point_set_load(list, &descriptor, threads, NULL, result, &failure);
}

void check_matrices(const char *path, input_settings settings, size_t count, size_t d,
                    const double *expected) {
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_DIR) ? NULL : get_text(path);
    const char *shown = text ? text : path;
    AUTO(point_set) point_set *points = NULL;
    spdlrr_status status = read_points(path, settings, &points);
    cr_assert(status == SPDLRR_OK, "%s, in\n%.400s", failure.message, shown);
    cr_assert(points->count == count && points->dimension == d,
              "%zu matrices of size %zu in\n%.400s", points->count, points->dimension, shown);
    for (size_t k = 0; k < count * d * d; k++)
        cr_assert(points->matrices[k] == expected[k], "entry %zu is %.17g in\n%.400s", k,
                  points->matrices[k], shown);
}

void check_refused(const char *path, input_settings settings, const char *words) {
    AUTO(point_set) point_set *points = NULL;
    CHECK_FAILS(read_points(path, settings, &points), SPDLRR_INVALID, words);
}
