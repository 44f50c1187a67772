#include "cli/latent/fit.h"

#include <math.h>

#include "cli/core/progress.h"
#include "cli/core/result.h"

const option fit_options[] = {
    {"errors", OPTION_CHOICE, "l1|l21",
     .help = "whether scattered entries or whole samples are wrong (default: l1)"},
    {"lambda", OPTION_POSITIVE, "X",
     .help = "the weight of the errors; less moves more into them (default: auto)", .word = "auto"},
    {"beta", OPTION_NUMBER, "X",
     .help = "rLRR's weight on neighbours' codes (default: from the data)"},
    {"gamma", OPTION_NUMBER, "X",
     .help = "rLRR's weight on neighbours' salient features (default: from the data)"},
    {"neighbours", OPTION_COUNT, "N", .help = "of each sample in rLRR's graph (default: 5)",
     .least = 1, .most = 1000},
    {"tol", OPTION_POSITIVE, "X",
     .help =
         "the relative gap to reach (default: from 5e-5 for small inputs to 5e-3 for large ones)",
     .most = 0.5},
    {"iterations", OPTION_COUNT, "N", .help = "give up after this many (default: 10000)",
     .least = 1},
    {0},
};

static void show_gap(void *context, size_t iteration, double gap) {
    (void)context;
    char activity[64];
    g_snprintf(activity, sizeof activity, "decomposing, gap %.1e, iteration", gap);
    progress_show(activity, iteration, 0);
}

spdlrr_status fit_settings(invocation *call, latent_model chosen, latent_settings *settings,
                           spdlrr_error *error) {
    static const char *const for_rlrr[] = {"beta", "gamma", "neighbours"};
    for (size_t k = 0; k < G_N_ELEMENTS(for_rlrr); k++)
        if (chosen != LATENT_RLRR && option_given(call, for_rlrr[k]))
            return USAGE(call, error, "--%s is for --model rlrr", for_rlrr[k]);
    *settings = latent_defaults(chosen);
    settings->norm = (latent_norm)option_count(call, "errors", settings->norm);
    settings->lambda = option_number(call, "lambda", settings->lambda);
    settings->beta = option_number(call, "beta", settings->beta);
    settings->gamma = option_number(call, "gamma", settings->gamma);
    settings->neighbours = option_count(call, "neighbours", settings->neighbours);
    settings->tolerance = option_number(call, "tol", settings->tolerance);
    settings->max_iterations = option_count(call, "iterations", settings->max_iterations);
    settings->progress = show_gap;
    return SPDLRR_OK;
}

spdlrr_status fit_decompose(invocation *call, const source *from, const latent_settings *settings,
                            decomposition **result, spdlrr_error *error) {
    static const char *const names[] = {"lrr", "latlrr", "rlrr"};
    progress_show("decomposing", 0, 0);
    TRY(latent_decompose(call->threads, &from->input, settings, result, error));
    const decomposition *parts = *result;
    const latent_info *info = &parts->info;
    json_t *summary = call->result;
    json_object_set_new(summary, "model", json_string(names[settings->model]));
    json_object_set_new(summary, "samples", json_integer((json_int_t)parts->count));
    json_object_set_new(summary, "length", json_integer((json_int_t)parts->length));
    json_object_set_new(summary, "lambda", result_number(info->lambda));
    if (settings->model == LATENT_RLRR) {
        json_object_set_new(summary, "beta", result_number(info->beta));
        json_object_set_new(summary, "gamma", result_number(info->gamma));
    }
    json_object_set_new(summary, "rank_z", json_integer((json_int_t)parts->z.rank));
    json_object_set_new(summary, "rank_l", json_integer((json_int_t)parts->l.rank));
    json_object_set_new(summary, "objective", result_number(info->objective));
    json_object_set_new(summary, "gap", result_number(info->gap));
    json_object_set_new(summary, "converged", json_boolean(info->converged));
    json_object_set_new(summary, "iterations", json_integer((json_int_t)info->iterations));
    return SPDLRR_OK;
}

spdlrr_status fit_load(invocation *call, const char *path, const source *from,
                       decomposition **result, spdlrr_error *error) {
    const char *stray =
        option_given(call, "model") ? "model" : option_first_given(call, fit_options);
    if (stray)
        return USAGE(call, error, "--%s is for decomposing, which --parts has done", stray);
    AUTO(decomposition) decomposition *parts = NEW(decomposition, 1, 1);
    if (!parts)
        return FAIL_MEMORY(error);
    const latent_input *given = &from->input;
    *parts = (decomposition){given->count, given->length, .info.converged = true};
    static const char *const names[] = {"principal", "salient", "errors"};
    double **arrays[] = {&parts->principal, &parts->salient, &parts->errors};
    bool same = true;
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        size_t shape[2];
        TRY(array_load(path, names[k], shape, arrays[k], error));
        same = same && shape[0] == given->count && shape[1] == given->length;
    }
    double largest = 0, worst = 0;
    for (size_t k = 0; same && k < given->count * given->length; k++) {
        double sum = parts->principal[k] + parts->salient[k] + parts->errors[k];
        largest = fmax(largest, fabs(given->vectors[k]));
        worst = fmax(worst, fabs(given->vectors[k] - sum));
    }
    if (!same || worst > 1e-4 * largest)
        return FAIL(error, SPDLRR_INVALID,
                    "the parts in %s do not add up to %s; give both commands the same input and "
                    "options",
                    path, call->arguments[0]);
    *result = TAKE(parts);
    return SPDLRR_OK;
}

spdlrr_status fit_status(const decomposition *parts, spdlrr_error *error) {
    if (parts->info.converged)
        return SPDLRR_OK;
    return FAIL(error, SPDLRR_NUMERIC,
                "the gap is still %.1e after %zu iterations, and the output is from the last one; "
                "raise --iterations or --tol",
                parts->info.gap, parts->info.iterations);
}
