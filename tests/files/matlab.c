/* Version 7.3 files, marked as MATLAB marks them. tests/e2e/test_files.py has the others. */
#include <matio.h>
#include <unistd.h>

#include "ingest/files/matio_library.h"
#include "ingest/lazy.h"
#include "tests/files/reading.h"

TestSuite(matlab, .init = folder_enter, .fini = folder_leave);

#define FUNCTIONS(X) X(Mat_CreateVer) X(Mat_Close) X(Mat_VarCreate) X(Mat_VarWrite) X(Mat_VarFree)

static struct { FUNCTIONS(LAZY_POINTER) } matio;

static double matrices[] = {2, 1, 1, 2, 3, 0.5, 0.5, 1, 5, -1, -1, 4};

static matvar_t *numbers(const char *name, int rank, size_t *dims, double *values) {
    return matio.Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, rank, dims, values, 0);
}

static matvar_t *word(uint16_t letter) {
    return matio.Mat_VarCreate(NULL, MAT_C_CHAR, MAT_T_UINT16, 2, (size_t[]){1, 2},
                               (uint16_t[]){letter, 0xe9}, 0);
}

static matvar_t *three_cells(const char *name, matvar_t **cells) {
    return matio.Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, (size_t[]){3, 1}, cells, 0);
}

static void save_struct(matvar_t *covs) {
    matvar_t *labels = three_cells("labels", (matvar_t *[]){word('a'), word('b'), word('c')});
    matvar_t *data = matio.Mat_VarCreate("data", MAT_C_STRUCT, MAT_T_STRUCT, 2, (size_t[]){1, 1},
                                         (matvar_t *[]){covs, labels, NULL}, 0);
    mat_t *file = matio.Mat_CreateVer("a.mat", NULL, MAT_FT_MAT73);
    cr_assert(file && matio.Mat_VarWrite(file, data, MAT_COMPRESSION_ZLIB) == 0);
    matio.Mat_VarFree(data);
    matio.Mat_Close(file);
}

Test(matlab, version_7_3_gives_arrays_and_cells_within_a_struct) {
    static const char *const names[] = {FUNCTIONS(LAZY_NAME) NULL};
    CHECK_OK(lazy_load(MATIO_LIBRARY, names, &matio, &failure));
    matvar_t *cells[3];
    for (size_t k = 0; k < 3; k++)
        cells[k] = numbers(NULL, 2, (size_t[]){2, 2}, matrices + 4 * k);
    matvar_t *forms[] = {numbers("covs", 3, (size_t[]){2, 2, 3}, matrices),
                         three_cells("covs", cells)};
    for (size_t k = 0; k < G_N_ELEMENTS(forms); k++) {
        save_struct(forms[k]);
        check_matrices("a.mat", DEFAULTS, 3, 2, matrices);
        AUTO(point_set) point_set *points = NULL;
        CHECK_OK(read_points("a.mat", DEFAULTS, &points));
        cr_assert(g_strcmp0(points->labels[1], "bé") == 0);
    }
    cr_assert(truncate("a.mat", 2000) == 0);
    check_refused("a.mat", DEFAULTS, "cut short");
}
