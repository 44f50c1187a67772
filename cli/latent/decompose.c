#include <string.h>

#include "cli/core/inputs.h"
#include "cli/core/result.h"
#include "cli/latent/fit.h"
#include "cli/latent/sheet.h"
#include "cli/query/stores.h"
#include "ingest/files/array_writer.h"
#include "solver/base/parallel.h"

enum {
    DENSE_MAX_SIDE = 2048, /* larger Z and L are written only as factors */
};

static const option options[] = {
    {"model", OPTION_CHOICE, "lrr|latlrr|rlrr", .help = "the objective (default: latlrr)"},
    {"output", OPTION_OUTPUT, "FILE",
     .help = "an .npz or .mat file; other formats get the principal features alone", .letter = 'o',
     .required = true},
    {"sheet", OPTION_OUTPUT, "FILE.png",
     .help = "where pictures' contact sheet goes (default: beside the output, as NAME-parts.png)"},
    {"width", OPTION_COUNT, "N", .help = "the vectors are pictures this wide, row after row",
     .least = 1},
    {0},
};

/* Leaves `dense` NULL if the matrix is too large. */
static spdlrr_status expand(pool *threads, const latent_factors *factors, size_t size,
                            double **dense, spdlrr_error *error) {
    if (size > DENSE_MAX_SIDE)
        return SPDLRR_OK;
    AUTO_FREE double *transposed = NEW(double, size, size);
    if (!transposed || !(*dense = NEW(double, size, size)))
        return FAIL_MEMORY(error);
    TRY(parallel_multiply(threads, ARITHMETIC_DOUBLE, PRODUCT_AB, size, size, factors->rank,
                          factors->weights, factors->basis, transposed, error));
    matrix_transpose(size, size, transposed, *dense);
    return SPDLRR_OK;
}

static spdlrr_status save_parts(const invocation *call, const source *from,
                                const decomposition *parts, spdlrr_error *error) {
    size_t count = parts->count, length = parts->length, d = from->made.dimension;
    AUTO_FREE double *z = NULL;
    AUTO_FREE double *l = NULL;
    TRY(expand(call->threads, &parts->z, count, &z, error));
    TRY(expand(call->threads, &parts->l, length, &l, error));
    const named_array all[] = {
        {"principal", 2, {count, length}, .values = parts->principal},
        {"salient", 2, {count, length}, .values = parts->salient},
        {"errors", 2, {count, length}, .values = parts->errors},
        {"ids", 1, {count}, .values = from->ids, .integers = true},
        {"z_weights", 2, {count, parts->z.rank}, .values = parts->z.weights},
        {"z_basis", 2, {parts->z.rank, count}, .values = parts->z.basis},
        {"l_weights", 2, {length, parts->l.rank}, .values = parts->l.weights},
        {"l_basis", 2, {parts->l.rank, length}, .values = parts->l.basis},
        {"Z", 2, {count, count}, .values = z},
        {"L", 2, {length, length}, .values = l},
        {"base", 2, {d, d}, .values = from->made.base},
    };
    named_array present[G_N_ELEMENTS(all)];
    size_t used = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(all); k++)
        if (all[k].values)
            present[used++] = all[k];
    return arrays_save(option_text(call, "output", NULL), present, used, error);
}

/* The contact sheet's path, for g_free(), or NULL if the samples are no pictures. */
static spdlrr_status plan_sheet(invocation *call, const source *from, size_t *width, char **path,
                                spdlrr_error *error) {
    *width = option_count(call, "width", from->made.width);
    if (*width == 0 && option_given(call, "sheet"))
        return USAGE(call, error, "--sheet needs pictures, or vectors and their --width");
    if (*width == 0)
        return SPDLRR_OK;
    if (from->input.length % *width != 0)
        return USAGE(call, error, "samples of %zu numbers are not pictures of --width %zu",
                     from->input.length, *width);
    if (option_given(call, "sheet")) {
        *path = g_strdup(option_text(call, "sheet", NULL));
        return SPDLRR_OK;
    }
    const char *output = option_text(call, "output", NULL);
    const char *extension = strrchr(output, '.');
    int stem = extension ? (int)(extension - output) : (int)strlen(output);
    *path = g_strdup_printf("%.*s-parts.png", stem, output);
    return invocation_check_output(call, *path, error);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    latent_settings settings;
    TRY(fit_settings(call, (latent_model)option_count(call, "model", LATENT_LATLRR), &settings,
                     error));
    TRY(array_format_check(option_text(call, "output", NULL), error));
    AUTO(source) source *from = NULL;
    TRY(source_load(call, NULL, &from, error));
    size_t width = 0;
    g_autofree char *sheet = NULL;
    TRY(plan_sheet(call, from, &width, &sheet, error));

    AUTO(decomposition) decomposition *parts = NULL;
    TRY(fit_decompose(call, from, &settings, &parts, error));
    TRY(save_parts(call, from, parts, error));
    if (sheet) {
        TRY(sheet_save(sheet, &from->input, parts, width, error));
        json_object_set_new(call->result, "sheet", result_text(sheet));
    }
    return fit_status(parts, error);
}

const command decompose_command = {
    .name = "decompose",
    .summary = "split samples into principal features, salient features and errors",
    .usage = "INPUT...|STORE [--model lrr|latlrr|rlrr] -o OUT.npz",
    .details =
        "Solves X = XZ + LX + E for Z and L of low rank and a sparse E. LRR has no L; rLRR also "
        "keeps the features of neighbouring samples close.\n"
        "A 2-D array is a sample per row. Images and video frames are vectors of grey levels, or "
        "SPD matrices under --descriptor or --block. SPD matrices and a store's points are tangent "
        "vectors at their Riemannian mean.\n"
        "The output holds principal, salient and errors, which have a row per sample and add up to "
        "the input, and Z and L. Pictures also get a contact sheet of the parts.",
    .example = "spdlrr decompose faces/ -o parts.npz\n"
               "spdlrr decompose samples.csv --model lrr --errors l21 -o parts.mat",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, fit_options, source_options, selection_options, descriptor_options,
                input_options},
    .run = run,
};
