/* A model as bytes, in the machine's order: a header, the arrays, and an XXH3 hash of both.
 * Stores and pickles hold these, so a new layout takes a new tag. */
#include <string.h>
#include <xxhash.h>

#include "solver/geometry/spd.h"
#include "solver/lrr/dictionary.h"
#include "solver/lrr/model_build.h"

static const char TAG[8] = {'s', 'p', 'd', 'l', 'r', 'r', 'M', '1'};

typedef struct header {
    char tag[sizeof TAG];
    uint64_t dimension, atoms, rank, passes, converged;
    double lambda, objective, gap, seconds;
} header;

static size_t encoded_size(const header *head) {
    size_t per_atom = 2 + head->dimension * head->dimension + 2 * head->rank;
    return sizeof *head + head->atoms * per_atom * sizeof(double) + sizeof(XXH64_hash_t);
}

/* Copies the model's arrays to the bytes at `to` or, if that is NULL, from those at `from`. */
static void copy_arrays(const model *fitted, const char *from, char *to) {
    void *arrays[] = {fitted->ids, fitted->multipliers, fitted->matrices, fitted->a, fitted->b};
    size_t widths[] = {1, 1, fitted->dimension * fitted->dimension, fitted->rank, fitted->rank};
    for (size_t k = 0, at = sizeof(header); k < sizeof arrays / sizeof *arrays; k++) {
        size_t bytes = fitted->atoms * widths[k] * sizeof(double);
        if (to)
            memcpy(to + at, arrays[k], bytes);
        else
            memcpy(arrays[k], from + at, bytes);
        at += bytes;
    }
}

spdlrr_status model_encode(const model *fitted, void **bytes, size_t *size, spdlrr_error *error) {
    header head = {.dimension = fitted->dimension,
                   .atoms = fitted->atoms,
                   .rank = fitted->rank,
                   .passes = fitted->info.passes,
                   .converged = fitted->info.converged,
                   .lambda = fitted->lambda,
                   .objective = fitted->info.objective,
                   .gap = fitted->info.gap,
                   .seconds = fitted->info.seconds};
    memcpy(head.tag, TAG, sizeof TAG);
    *size = encoded_size(&head);
    char *out = NEW(char, 1, *size);
    if (!out)
        return FAIL_MEMORY(error);
    memcpy(out, &head, sizeof head);
    copy_arrays(fitted, NULL, out);
    XXH64_hash_t hash = XXH3_64bits(out, *size - sizeof hash);
    memcpy(out + *size - sizeof hash, &hash, sizeof hash);
    *bytes = out;
    return SPDLRR_OK;
}

static bool read_header(const char *bytes, size_t size, header *head) {
    XXH64_hash_t hash;
    if (size < sizeof *head + sizeof hash)
        return false;
    memcpy(head, bytes, sizeof *head);
    memcpy(&hash, bytes + size - sizeof hash, sizeof hash);
    return memcmp(head->tag, TAG, sizeof TAG) == 0 && head->dimension >= 1 &&
           head->dimension <= SPD_MAX_DIMENSION && head->atoms <= DICTIONARY_MAX_ATOMS &&
           head->rank >= 1 && head->rank <= head->atoms && size == encoded_size(head) &&
           hash == XXH3_64bits(bytes, size - sizeof hash);
}

spdlrr_status model_decode(const void *bytes, size_t size, model **result, spdlrr_error *error) {
    header head;
    if (!read_header(bytes, size, &head))
        return FAIL(error, SPDLRR_INVALID, "the saved model is damaged");
    AUTO(model) model *fitted = NULL;
    TRY(model_new(head.dimension, head.atoms, head.rank, &fitted, error));
    fitted->lambda = head.lambda;
    fitted->info = (solve_info){.objective = head.objective,
                                .gap = head.gap,
                                .converged = head.converged,
                                .passes = head.passes,
                                .seconds = head.seconds};
    copy_arrays(fitted, bytes, NULL);
    TRY(model_finish(fitted, error));
    *result = TAKE(fitted);
    return SPDLRR_OK;
}
