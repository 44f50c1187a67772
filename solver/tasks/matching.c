/* The Hungarian method with potentials, on the table of shared points. */
#include "solver/tasks/matching.h"

#include <math.h>
#include <stdbool.h>

#include "solver/base/memory.h"

enum {
    MAX_GROUPS = 4096,
};

/* One column of the table; the last one stands for the row that is being placed. */
typedef struct column {
    double potential, slack;
    size_t row;  /* its partner, or `size` */
    size_t from; /* the column before it on the augmenting path */
    bool reached;
} column;

size_t matching_groups(const int *labels, size_t count) {
    size_t groups = 0;
    for (size_t i = 0; i < count; i++)
        if (labels[i] >= 0)
            groups = size_max(groups, (size_t)labels[i] + 1);
    return groups;
}

/* Extends the search from column `at` and returns the column that is cheapest to reach next. */
static size_t reach_next(const double *shared, size_t size, size_t at, column *columns,
                         double *potentials) {
    size_t row = columns[at].row, next = size;
    double step = INFINITY;
    columns[at].reached = true;
    for (size_t c = 0; c < size; c++) {
        if (columns[c].reached)
            continue;
        double cost = -shared[row * size + c] - potentials[row] - columns[c].potential;
        if (cost < columns[c].slack) {
            columns[c].slack = cost;
            columns[c].from = at;
        }
        if (columns[c].slack < step) {
            step = columns[c].slack;
            next = c;
        }
    }
    for (size_t c = 0; c <= size; c++)
        if (columns[c].reached) {
            potentials[columns[c].row] += step;
            columns[c].potential -= step;
        } else {
            columns[c].slack -= step;
        }
    return next;
}

static void place_row(const double *shared, size_t size, size_t row, column *columns,
                      double *potentials) {
    for (size_t c = 0; c <= size; c++) {
        columns[c].slack = INFINITY;
        columns[c].reached = false;
    }
    size_t at = size;
    columns[at].row = row;
    while (columns[at].row != size)
        at = reach_next(shared, size, at, columns, potentials);
    for (; at != size; at = columns[at].from)
        columns[at].row = columns[columns[at].from].row;
}

spdlrr_status matching_find(const int *labels, size_t groups, const int *other, size_t count,
                            int *partners, spdlrr_error *error) {
    size_t size = size_max(groups, matching_groups(other, count));
    if (size > MAX_GROUPS)
        return FAIL(error, SPDLRR_INVALID, "cannot match more than %d groups", MAX_GROUPS);
    AUTO_FREE double *shared = NEW(double, size, size);
    AUTO_FREE double *potentials = NEW(double, 1, size);
    AUTO_FREE column *columns = NEW(column, 1, size + 1);
    if (!shared || !potentials || !columns)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (labels[i] >= 0 && (size_t)labels[i] < groups && other[i] >= 0)
            shared[labels[i] * size + other[i]]++;
    for (size_t c = 0; c < size; c++)
        columns[c].row = size;
    for (size_t row = 0; row < size; row++)
        place_row(shared, size, row, columns, potentials);
    for (size_t c = 0; c < size; c++)
        if (columns[c].row < groups)
            partners[columns[c].row] = shared[columns[c].row * size + c] > 0 ? (int)c : -1;
    return SPDLRR_OK;
}

spdlrr_status matching_accuracy(const int *labels, const int *truth, size_t count, double *accuracy,
                                spdlrr_error *error) {
    size_t groups = matching_groups(labels, count), compared = 0, agreeing = 0;
    AUTO_FREE int *partners = NEW(int, 1, groups);
    if (!partners)
        return FAIL_MEMORY(error);
    TRY(matching_find(labels, groups, truth, count, partners, error));
    for (size_t i = 0; i < count; i++)
        if (labels[i] >= 0 && truth[i] >= 0) {
            compared++;
            agreeing += partners[labels[i]] == truth[i];
        }
    *accuracy = (double)agreeing / (double)size_max(compared, 1);
    return SPDLRR_OK;
}

size_t matching_renumber(int *labels, size_t count, size_t groups, int *numbers) {
    int found = 0;
    for (size_t g = 0; g < groups; g++)
        numbers[g] = -1;
    for (size_t i = 0; i < count; i++) {
        if (numbers[labels[i]] < 0)
            numbers[labels[i]] = found++;
        labels[i] = numbers[labels[i]];
    }
    return (size_t)found;
}
