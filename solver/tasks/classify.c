/* The parameters are searched one at a time, each on a ladder of values. Near 100% a count of
 * errors is mostly chance, so a setting is judged by a smooth count of the held-out margins.
 * The final SVM is then scaled so that the softmax of its margins is a probability. */
#include "solver/tasks/classify.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "solver/tasks/rule.h"
#include "solver/tasks/svm.h"
#include "solver/tasks/vectors.h"

enum {
    FOLDS = 5,
    SEARCH_SIZE = 1536,
    SEARCH_CLASSES = 48,
    VALIDATION_SIZE = 4096,
    TRAINING_SIZE = 8192,
    NEVER_HELD_OUT = FOLDS,
    BISECTIONS = 10,
};

enum {
    WHITENING,
    GAMMA,
    COST,
    PARAMETERS,
    MAX_RUNGS = 7,
};

static const struct ladder {
    size_t rungs, start;
    double values[MAX_RUNGS];
} ladders[PARAMETERS] = {
    [WHITENING] = {4, 1, {0, 0.5, 0.9, 0.99}},
    [GAMMA] = {7, 2, {1. / 32, 1. / 8, 0.5, 2, 8, 32, 128}},
    [COST] = {5, 2, {0.125, 0.75, 4, 24, 128}},
};

/* A held-out vector counts as half an error at margin 0, and as a tenth at 2.2 times this. */
#define MARGIN_SCALE 0.1
/* The scale from margins to log probabilities where the examples say nothing about it. */
#define USUAL_SHARPNESS 2.0

/* Labelled vectors, class by class and shuffled within each. */
typedef struct examples {
    size_t count, width, classes;
    double *vectors;
    int *labels;
    unsigned char *folds;
} examples;

static void examples_free(examples *set) {
    free(set->vectors);
    free(set->labels);
    free(set->folds);
    free(set);
}
AUTO_DEFINE(examples, examples_free)

typedef struct source {
    const double *vectors;
    size_t width, classes, labelled;
    uint32_t *order; /* the labelled vectors, as in `examples` */
    size_t *starts;  /* classes + 1 */
} source;

static void sort_by_class(source *all, const int *known, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        if (known[i] >= 0)
            all->starts[known[i]]++;
    for (size_t c = 0; c < all->classes; c++)
        all->starts[c + 1] += all->starts[c];
    all->labelled = all->starts[all->classes];
    for (size_t i = 0; i < count; i++)
        if (known[i] >= 0)
            all->order[--all->starts[known[i]]] = (uint32_t)i;
    for (size_t c = 0; c < all->classes; c++)
        vectors_shuffle(all->order + all->starts[c], all->starts[c + 1] - all->starts[c], &seed);
}

static size_t class_size(const source *all, size_t group) {
    return all->starts[group + 1] - all->starts[group];
}

/* About `size` examples from the first `classes` classes that occur: in proportion, except that a
 * rare class keeps half of an even share. */
static spdlrr_status draw_examples(const source *all, size_t size, size_t classes,
                                   examples **result, spdlrr_error *error) {
    size_t end = 0, present = 0;
    for (; end < all->classes && present < classes; end++)
        present += class_size(all, end) > 0;
    size_t available = all->starts[end], least = size_max(size / (2 * size_max(present, 1)), 2);
    AUTO(examples) examples *set = NEW(examples, 1, 1);
    AUTO_FREE uint32_t *chosen = NEW(uint32_t, 1, available);
    if (!set || !chosen)
        return FAIL_MEMORY(error);
    *set = (examples){
        0, all->width, end, NULL, NEW(int, 1, available), NEW(unsigned char, 1, available)};
    if (!set->labels || !set->folds)
        return FAIL_MEMORY(error);
    for (size_t c = 0; c < end; c++) {
        size_t share = size_max(class_size(all, c) * size / size_max(available, 1), least);
        size_t taken = size_min(class_size(all, c), share);
        for (size_t i = 0; i < taken; i++, set->count++) {
            chosen[set->count] = all->order[all->starts[c] + i];
            set->labels[set->count] = (int)c;
            set->folds[set->count] = taken > 1 ? set->count % FOLDS : NEVER_HELD_OUT;
        }
    }
    set->vectors = vectors_gather(all->vectors, all->width, chosen, set->count);
    if (!set->vectors)
        return FAIL_MEMORY(error);
    *result = TAKE(set);
    return SPDLRR_OK;
}

/* A cross-validation at one setting. */
typedef struct trial {
    pool *threads;
    const examples *set;
    svm_settings settings;
    int *predicted;  /* per example that is held out */
    double *margins; /* NULL, or for those examples, in place of the losses: count x classes */
    double losses[FOLDS];
} trial;

static spdlrr_status run_fold(void *context, size_t fold, size_t worker, spdlrr_error *error) {
    (void)worker;
    trial *job = context;
    const examples *set = job->set;
    size_t count = set->count, kept = 0, columns = job->margins ? set->classes : 1;
    AUTO_FREE uint32_t *order = NEW(uint32_t, 1, count);
    AUTO_FREE int *labels = NEW(int, 2, count);
    AUTO_FREE double *margins = NEW(double, count, columns);
    if (!order || !labels || !margins)
        return FAIL_MEMORY(error);
    for (size_t i = 0, back = count; i < count; i++) {
        size_t slot = set->folds[i] == fold ? --back : kept++;
        order[slot] = (uint32_t)i;
        labels[slot] = set->labels[i];
    }
    AUTO_FREE double *vectors = vectors_gather(set->vectors, set->width, order, count);
    if (!vectors)
        return FAIL_MEMORY(error);

    AUTO(predictor) predictor *rule = NULL;
    int *predicted = labels + count;
    TRY(svm_fit(pool_isa(job->threads), vectors, kept, set->width, labels, set->classes,
                &job->settings, &rule, error));
    TRY(rule_margins(rule, job->threads, vectors + kept * set->width, count - kept,
                     job->margins ? NULL : labels + kept, predicted, margins, error));
    job->losses[fold] = 0;
    for (size_t i = 0; i < count - kept; i++) {
        job->predicted[order[kept + i]] = predicted[i];
        if (job->margins)
            memcpy(job->margins + order[kept + i] * columns, margins + i * columns,
                   columns * sizeof *margins);
        else
            job->losses[fold] += 1 / (1 + exp(margins[i] / MARGIN_SCALE));
    }
    return SPDLRR_OK;
}

static spdlrr_status cross_validate(pool *threads, const examples *set, svm_settings settings,
                                    int *predicted, double *loss, spdlrr_error *error) {
    trial job = {threads, set, settings, predicted, NULL, {0}};
    TRY(pool_run(threads, FOLDS, run_fold, &job, error));
    *loss = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        *loss += job.losses[fold];
    return SPDLRR_OK;
}

/* A wide kernel is nearly flat, so it takes a larger C to bend as much. */
static svm_settings settings_at(const size_t *rungs) {
    double gamma = ladders[GAMMA].values[rungs[GAMMA]];
    return (svm_settings){ladders[WHITENING].values[rungs[WHITENING]], gamma,
                          ladders[COST].values[rungs[COST]] / fmin(gamma, 1)};
}

typedef struct search {
    pool *threads;
    const examples *set;
    size_t rungs[PARAMETERS];
    double loss;
    int *predicted, *spare; /* at the best setting so far, and for the next trial */
    bool tried[MAX_RUNGS][MAX_RUNGS][MAX_RUNGS];
} search;

/* Moves to `rungs` if that setting is new and better. */
static spdlrr_status try_rungs(search *state, const size_t *rungs, bool *moved,
                               spdlrr_error *error) {
    bool *seen = &state->tried[rungs[WHITENING]][rungs[GAMMA]][rungs[COST]];
    double loss = INFINITY;
    if (!*seen)
        TRY(cross_validate(state->threads, state->set, settings_at(rungs), state->spare, &loss,
                           error));
    *seen = true;
    *moved = loss < state->loss;
    if (*moved) {
        state->loss = loss;
        memcpy(state->rungs, rungs, sizeof state->rungs);
        memcpy(state->predicted, state->spare, state->set->count * sizeof *state->spare);
    }
    return SPDLRR_OK;
}

/* Goes along one ladder, up and then down, for as long as that helps. */
static spdlrr_status climb(search *state, size_t parameter, spdlrr_error *error) {
    for (int step = 1; step >= -1; step -= 2)
        for (bool moved = true; moved;) {
            size_t rungs[PARAMETERS];
            memcpy(rungs, state->rungs, sizeof rungs);
            rungs[parameter] += (size_t)step;
            if (rungs[parameter] >= ladders[parameter].rungs)
                break;
            TRY(try_rungs(state, rungs, &moved, error));
        }
    return SPDLRR_OK;
}

static spdlrr_status search_settings(pool *threads, const examples *set, svm_settings *settings,
                                     int *predicted, double *loss, spdlrr_error *error) {
    static const size_t turns[] = {WHITENING, GAMMA, COST, WHITENING, GAMMA};
    AUTO_FREE int *spare = NEW(int, 1, set->count);
    if (!spare)
        return FAIL_MEMORY(error);
    search state = {threads, set, {0}, INFINITY, predicted, spare, {{{false}}}};
    size_t start[] = {ladders[WHITENING].start, ladders[GAMMA].start, ladders[COST].start};
    bool moved = false;
    TRY(try_rungs(&state, start, &moved, error));
    for (size_t turn = 0; turn < sizeof turns / sizeof *turns; turn++)
        TRY(climb(&state, turns[turn], error));
    *settings = settings_at(state.rungs);
    *loss = state.loss;
    return SPDLRR_OK;
}

/* The derivative, by the logarithm of the sharpness, of the held-out examples' negative log
 * likelihood. A standard normal prior keeps the sharpness finite where none of them is wrong. */
static double misfit_slope(const trial *job, double sharpness, double *chances) {
    const examples *set = job->set;
    double slope = 0;
    for (size_t i = 0; i < set->count; i++) {
        const double *margins = job->margins + i * set->classes;
        if (set->folds[i] == NEVER_HELD_OUT)
            continue;
        vectors_softmax(margins, set->classes, sharpness, chances);
        for (size_t c = 0; c < set->classes; c++)
            slope += chances[c] > 0 ? chances[c] * (margins[c] - margins[set->labels[i]]) : 0;
    }
    return sharpness * slope + log(sharpness / USUAL_SHARPNESS);
}

/* The factor on the margins that makes the held-out labels likeliest, by bisection. */
static spdlrr_status find_sharpness(pool *threads, const examples *set, svm_settings settings,
                                    double *sharpness, spdlrr_error *error) {
    AUTO_FREE int *predicted = NEW(int, 1, set->count);
    AUTO_FREE double *margins = NEW(double, set->count + 1, set->classes);
    if (!predicted || !margins)
        return FAIL_MEMORY(error);
    trial job = {threads, set, settings, predicted, margins, {0}};
    TRY(pool_run(threads, FOLDS, run_fold, &job, error));
    *sharpness = USUAL_SHARPNESS;
    for (int halving = 0; halving < BISECTIONS; halving++) {
        double slope = misfit_slope(&job, *sharpness, margins + set->count * set->classes);
        *sharpness *= exp(ldexp(slope > 0 ? -4 : 4, -halving));
    }
    return SPDLRR_OK;
}

static spdlrr_status tally(const examples *set, const int *predicted, size_t classes,
                           validation *found, spdlrr_error *error) {
    size_t right = 0;
    found->confusion = NEW(size_t, classes, classes);
    if (!found->confusion)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < set->count; i++)
        if (set->folds[i] != NEVER_HELD_OUT) {
            found->confusion[set->labels[i] * classes + predicted[i]]++;
            found->tested++;
            right += predicted[i] == set->labels[i];
        }
    found->classes = classes;
    found->accuracy = (double)right / (double)size_max(found->tested, 1);
    return SPDLRR_OK;
}

/* Cross-validates on more examples than the search used. */
static spdlrr_status validate_widely(pool *threads, const source *all, svm_settings settings,
                                     validation *found, spdlrr_error *error) {
    AUTO(examples) examples *set = NULL;
    TRY(draw_examples(all, VALIDATION_SIZE, all->classes, &set, error));
    AUTO_FREE int *predicted = NEW(int, 1, set->count);
    if (!predicted)
        return FAIL_MEMORY(error);
    TRY(cross_validate(threads, set, settings, predicted, &found->loss, error));
    return tally(set, predicted, all->classes, found, error);
}

static spdlrr_status tune(pool *threads, const source *all, svm_settings *settings,
                          double *sharpness, validation *found, spdlrr_error *error) {
    AUTO(examples) examples *set = NULL;
    TRY(draw_examples(all, SEARCH_SIZE, SEARCH_CLASSES, &set, error));
    AUTO_FREE int *predicted = NEW(int, 1, set->count);
    if (!predicted)
        return FAIL_MEMORY(error);
    double loss = 0;
    TRY(search_settings(threads, set, settings, predicted, &loss, error));
    TRY(find_sharpness(threads, set, *settings, sharpness, error));
    if (!found)
        return SPDLRR_OK;
    found->loss = loss;
    if (set->count < all->labelled)
        return validate_widely(threads, all, *settings, found, error);
    return tally(set, predicted, all->classes, found, error);
}

spdlrr_status classify_check(const int *known, size_t count, size_t classes, spdlrr_error *error) {
    if (classes > CLASSIFY_MAX_CLASSES)
        return FAIL(error, SPDLRR_INVALID, "%zu classes are more than the limit of %d", classes,
                    CLASSIFY_MAX_CLASSES);
    int lowest = INT_MAX, highest = -1;
    for (size_t i = 0; i < count; i++) {
        if (known[i] >= (int)classes)
            return FAIL(error, SPDLRR_INVALID, "point %zu has label %d, but there are %zu classes",
                        i, known[i], classes);
        lowest = known[i] >= 0 && known[i] < lowest ? known[i] : lowest;
        highest = known[i] > highest ? known[i] : highest;
    }
    if (lowest >= highest)
        return FAIL(error, SPDLRR_INVALID,
                    "a classifier needs labelled points of at least two classes, but there %s",
                    highest < 0 ? "are no labels" : "is only one class");
    return SPDLRR_OK;
}

spdlrr_status classify_fit(pool *threads, const double *vectors, size_t count, size_t width,
                           const int *known, size_t classes, uint64_t seed, validation *found,
                           predictor **result, spdlrr_error *error) {
    if (found)
        *found = (validation){0};
    TRY(classify_check(known, count, classes, error));
    AUTO_FREE uint32_t *order = NEW(uint32_t, 1, count);
    AUTO_FREE size_t *starts = NEW(size_t, 1, classes + 1);
    if (!order || !starts)
        return FAIL_MEMORY(error);
    source all = {vectors, width, classes, 0, order, starts};
    sort_by_class(&all, known, count, seed);

    svm_settings settings;
    double sharpness = 1;
    AUTO(examples) examples *set = NULL;
    TRY(tune(threads, &all, &settings, &sharpness, found, error));
    TRY(draw_examples(&all, TRAINING_SIZE, classes, &set, error));
    if (found) {
        found->trained = set->count;
        found->whitening = settings.whitening;
        found->gamma = settings.gamma;
        found->cost = settings.cost;
    }
    TRY(svm_fit(pool_isa(threads), set->vectors, set->count, width, set->labels, classes, &settings,
                result, error));
    rule_sharpen(*result, sharpness);
    return SPDLRR_OK;
}

void validation_clear(validation *found) {
    free(found->confusion);
    *found = (validation){0};
}
