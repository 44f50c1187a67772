/* The seconds of spdlrr_fit on the raw doubles of stdin: bench-fit N D DICTIONARY THREADS */
#include <math.h>
#include <stdio.h>

#include "solver/base/clock.h"
#include "solver/base/error.h"
#include "solver/base/memory.h"

static spdlrr_status time_fit(const size_t *numbers, spdlrr_context *context, spdlrr_error *error) {
    size_t count = numbers[0], area = numbers[1] * numbers[1];
    AUTO_FREE double *matrices = NEW(double, count, area);
    if (!matrices || fread(matrices, area * sizeof *matrices, count, stdin) != count)
        return FAIL(error, SPDLRR_IO, "stdin does not hold %zu matrices", count);
    spdlrr_points points = {count, numbers[1], matrices};
    double best = INFINITY, end = clock_seconds() + 0.5;
    do {
        spdlrr_model *fitted = NULL;
        double started = clock_seconds();
        TRY(spdlrr_fit(context, &points, &(spdlrr_settings){.dictionary = numbers[2]}, &fitted,
                       error));
        best = fmin(best, clock_seconds() - started);
        spdlrr_model_free(fitted);
    } while (clock_seconds() < end);
    printf("%g\n", best);
    return SPDLRR_OK;
}

int main(int count, char **words) {
    size_t numbers[4] = {0};
    for (int k = 1; k < count && k <= 4; k++)
        numbers[k - 1] = strtoul(words[k], NULL, 10);
    spdlrr_error error;
    spdlrr_context *context = NULL;
    spdlrr_status status = spdlrr_context_new(numbers[3], &context, &error);
    if (status == SPDLRR_OK)
        status = time_fit(numbers, context, &error);
    if (status != SPDLRR_OK)
        fprintf(stderr, "%s\n", error.message);
    spdlrr_context_free(context);
    return status != SPDLRR_OK;
}
