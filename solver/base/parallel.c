#include "solver/base/parallel.h"

#include <cblas.h>
#include <lapacke.h>

enum {
    /* Below this side, narrowing the operands costs more than single precision saves. */
    SINGLE_FROM_SIDE = 64,
    /* A band is large enough to pay for BLAS packing the other operand once more. */
    BAND_ROWS = 256,
    BAND_WORK = 1 << 22,
};

/* c = a b, a band of rows at a time. The operands are floats if `single`. */
typedef struct banded {
    product form;
    size_t rows, columns, inner, band;
    bool single;
    bool lower; /* c is symmetric: each band stops at the diagonal */
    const void *a, *b;
    void *c;
} banded;

static float *narrow(size_t count, const double *values) {
    float *narrowed = NEW(float, 1, count);
    for (size_t k = 0; narrowed && k < count; k++)
        narrowed[k] = (float)values[k];
    return narrowed;
}

static void widen(size_t count, const float *values, double *widened) {
    for (size_t k = 0; k < count; k++)
        widened[k] = values[k];
}

static spdlrr_status multiply_band(void *context, size_t item, size_t worker, spdlrr_error *error) {
    (void)worker;
    (void)error;
    const banded *job = context;
    size_t first = item * job->band;
    int rows = (int)size_min(job->band, job->rows - first);
    int columns = job->lower ? (int)first + rows : (int)job->columns;
    int inner = (int)job->inner;
    CBLAS_TRANSPOSE a_form = job->form == PRODUCT_AtB ? CblasTrans : CblasNoTrans;
    CBLAS_TRANSPOSE b_form = job->form == PRODUCT_ABt ? CblasTrans : CblasNoTrans;
    int a_stride = job->form == PRODUCT_AtB ? (int)job->rows : inner;
    int b_stride = job->form == PRODUCT_ABt ? inner : (int)job->columns;
    size_t a_start = job->form == PRODUCT_AtB ? first : first * job->inner;
    size_t c_start = first * job->columns;
    if (job->single)
        cblas_sgemm(CblasRowMajor, a_form, b_form, rows, columns, inner, 1,
                    (const float *)job->a + a_start, a_stride, job->b, b_stride, 0,
                    (float *)job->c + c_start, (int)job->columns);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, rows, columns, inner, 1,
                    (const double *)job->a + a_start, a_stride, job->b, b_stride, 0,
                    (double *)job->c + c_start, (int)job->columns);
    return SPDLRR_OK;
}

static spdlrr_status multiply_bands(pool *threads, banded *job, spdlrr_error *error) {
    size_t band = size_max(BAND_ROWS, BAND_WORK / (job->columns * job->inner));
    /* An even number of equal bands keeps two or four threads level. */
    size_t bands = job->rows <= band ? 1 : 2 * size_groups(job->rows, 2 * band);
    job->band = size_groups(job->rows, bands);
    bands = size_groups(job->rows, job->band);
    if (threads)
        return pool_run(threads, bands, multiply_band, job, error);
    for (size_t item = 0; item < bands; item++)
        TRY(multiply_band(job, item, 0, error));
    return SPDLRR_OK;
}

static spdlrr_status multiply(pool *threads, arithmetic mode, banded job, spdlrr_error *error) {
    size_t least = size_min(job.inner, size_min(job.rows, job.columns));
    if (least == 0) {
        for (size_t k = 0; k < job.rows * job.columns; k++)
            ((double *)job.c)[k] = 0;
        return SPDLRR_OK;
    }
    if (mode == ARITHMETIC_DOUBLE || least < SINGLE_FROM_SIDE)
        return multiply_bands(threads, &job, error);

    AUTO_FREE float *a = narrow(job.rows * job.inner, job.a);
    AUTO_FREE float *b = job.lower ? NULL : narrow(job.inner * job.columns, job.b);
    AUTO_FREE float *c = NEW(float, job.rows, job.columns);
    if (!a || !(b || job.lower) || !c)
        return FAIL_MEMORY(error);
    double *result = job.c;
    job.single = true;
    job.a = a;
    job.b = job.lower ? a : b;
    job.c = c;
    TRY(multiply_bands(threads, &job, error));
    widen(job.rows * job.columns, c, result);
    return SPDLRR_OK;
}

spdlrr_status parallel_multiply(pool *threads, arithmetic mode, product form, size_t rows,
                                size_t columns, size_t inner, const double *a, const double *b,
                                double *c, spdlrr_error *error) {
    banded job = {
        .form = form, .rows = rows, .columns = columns, .inner = inner, .a = a, .b = b, .c = c};
    return multiply(threads, mode, job, error);
}

spdlrr_status parallel_gram(pool *threads, arithmetic mode, product form, size_t side, size_t inner,
                            const double *a, double *gram, spdlrr_error *error) {
    banded job = {
        .form = form, .rows = side, .columns = side, .inner = inner, .a = a, .b = a, .c = gram};
    job.lower = true;
    TRY(multiply(threads, mode, job, error));
    for (size_t i = 0; i < side; i++)
        for (size_t j = 0; j < i; j++)
            gram[j * side + i] = gram[i * side + j];
    return SPDLRR_OK;
}

void matrix_transpose(size_t rows, size_t columns, const double *matrix, double *transposed) {
    if (rows > 0 && columns > 0)
        cblas_domatcopy(CblasRowMajor, CblasTrans, (int)rows, (int)columns, 1, matrix, (int)columns,
                        transposed, (int)rows);
}

/* The steps of ssyevd, but only the wanted vectors are transformed back. */
static spdlrr_status eigen_above_single(size_t n, double *matrix, double floor, size_t *count,
                                        double *values, spdlrr_error *error) {
    AUTO_FREE float *reflectors = narrow(n * n, matrix);
    AUTO_FREE float *vectors = NEW(float, n, n);
    AUTO_FREE float *diagonal = NEW(float, 3, n);
    if (!reflectors || !vectors || !diagonal)
        return FAIL_MEMORY(error);
    float *beside = diagonal + n;
    float *scales = beside + n;
    int side = (int)n;
    int info =
        LAPACKE_ssytrd(LAPACK_COL_MAJOR, 'L', side, reflectors, side, diagonal, beside, scales);
    TRY(linalg_check(info, "ssytrd", error));
    info = LAPACKE_sstedc(LAPACK_COL_MAJOR, 'I', side, diagonal, beside, vectors, side);
    TRY(linalg_check(info, "sstedc", error));

    size_t kept = 0;
    while (kept < n && diagonal[n - 1 - kept] > floor)
        kept++;
    info = LAPACKE_sormtr(LAPACK_COL_MAJOR, 'L', 'L', 'N', side, (int)kept, reflectors, side,
                          scales, vectors + (n - kept) * n, side);
    TRY(linalg_check(info, "sormtr", error));
    for (size_t k = 0; k < kept; k++) {
        values[k] = diagonal[n - 1 - k];
        widen(n, vectors + (n - 1 - k) * n, matrix + k * n);
    }
    *count = kept;
    return SPDLRR_OK;
}

spdlrr_status eigen_above(arithmetic mode, size_t n, double *matrix, double floor, size_t *count,
                          double *values, spdlrr_error *error) {
    if (mode == ARITHMETIC_SINGLE && n >= SINGLE_FROM_SIDE)
        return eigen_above_single(n, matrix, floor, count, values, error);
    TRY(linalg_eigen(n, matrix, values, error));
    for (*count = 0; *count < n && values[*count] > floor;)
        ++*count;
    return SPDLRR_OK;
}
