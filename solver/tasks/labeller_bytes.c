/* A stored labeller is a little-endian GVariant and then its XXH3 hash. */
#include <glib.h>
#include <string.h>
#include <xxhash.h>

#include "solver/tasks/rule.h"
#include "solver/tasks/trained.h"

/* Version, kind, names, model, width, map; then the rule's kind, dims, starts and numbers. */
#define LAYOUT "(uuaayayuaduuauad)"

enum {
    VERSION = 1,
};

static GVariant *array_of(const char *type, const void *items, size_t count, size_t item_size) {
    return g_variant_new_fixed_array(G_VARIANT_TYPE(type), items, count, item_size);
}

/* Swapping is its own inverse, so this serves both ways. */
static GVariant *little_endian(GVariant *value) {
    return G_BYTE_ORDER == G_LITTLE_ENDIAN ? g_variant_ref(value) : g_variant_byteswap(value);
}

spdlrr_status labeller_encode(const labeller *trained, void **bytes, size_t *size,
                              spdlrr_error *error) {
    const predictor *rule = trained->rule;
    AUTO_FREE void *fitted = NULL;
    size_t fitted_size = 0;
    TRY(model_encode(trained->fitted, &fitted, &fitted_size, error));
    g_autoptr(GVariant) native = g_variant_ref_sink(g_variant_new(
        "(uu^aay@ayu@aduu@au@ad)", VERSION, trained->kind, trained->names,
        array_of("y", fitted, fitted_size, 1), (guint32)rule->width,
        array_of("d", trained->map->numbers, trained->map->size, sizeof(double)), rule->kind,
        (guint32)rule->dims, array_of("u", rule->starts, rule->classes + 1, sizeof(uint32_t)),
        array_of("d", rule->numbers, rule->size, sizeof(double))));
    g_autoptr(GVariant) value = little_endian(native);

    size_t length = g_variant_get_size(value);
    unsigned char *encoded = NEW(unsigned char, 1, length + sizeof(uint64_t));
    if (!encoded)
        return FAIL_MEMORY(error);
    g_variant_store(value, encoded);
    uint64_t hash = GUINT64_TO_LE(XXH3_64bits(encoded, length));
    memcpy(encoded + length, &hash, sizeof hash);
    *bytes = encoded;
    *size = length + sizeof hash;
    return SPDLRR_OK;
}

static spdlrr_status fail_damaged(spdlrr_error *error) {
    return FAIL(error, SPDLRR_INVALID, "the saved labeller is damaged; train it again");
}

/* Whether every class has its own stretch of the anchors, and a mixture's exactly one. */
static bool starts_are_sound(const uint32_t *starts, size_t classes, uint32_t kind) {
    for (size_t c = 0; c < classes; c++)
        if (starts[c + 1] < starts[c] || (kind == RULE_MIXTURE && starts[c + 1] != c + 1))
            return false;
    return starts[0] == 0 && starts[classes] > 0;
}

static spdlrr_status decode_rule(uint32_t kind, uint32_t dims, GVariant *starts_array,
                                 GVariant *numbers_array, labeller *trained, spdlrr_error *error) {
    size_t classes = g_strv_length(trained->names), start_count = 0, size = 0;
    const uint32_t *starts = g_variant_get_fixed_array(starts_array, &start_count, sizeof *starts);
    const double *numbers = g_variant_get_fixed_array(numbers_array, &size, sizeof *numbers);
    if (kind > RULE_SVM || dims > trained->map->width || classes > CLASSIFY_MAX_CLASSES ||
        start_count != classes + 1 || !starts_are_sound(starts, classes, kind))
        return fail_damaged(error);
    predictor shape = {.kind = (rule_kind)kind,
                       .width = trained->map->width,
                       .dims = dims,
                       .classes = classes,
                       .anchor_count = starts[classes]};
    if (size != rule_size(&shape) || shape.anchor_count > size)
        return fail_damaged(error);
    TRY(rule_new(&shape, &trained->rule, error));
    memcpy(trained->rule->starts, starts, start_count * sizeof *starts);
    memcpy(trained->rule->numbers, numbers, size * sizeof *numbers);
    return SPDLRR_OK;
}

static spdlrr_status decode_model(GVariant *model_array, size_t width, GVariant *map_array,
                                  labeller *trained, spdlrr_error *error) {
    size_t size = 0;
    const void *bytes = g_variant_get_fixed_array(model_array, &size, 1);
    TRY(model_decode(bytes, size, &trained->fitted, error));
    const double *map = g_variant_get_fixed_array(map_array, &size, sizeof *map);
    if (width < trained->fitted->rank || width > trained->fitted->rank + FEATURES_MAX_RESIDUAL)
        return fail_damaged(error);
    trained->map = features_blank_map(trained->fitted, width);
    if (!trained->map)
        return FAIL_MEMORY(error);
    if (size != trained->map->size)
        return fail_damaged(error);
    memcpy(trained->map->numbers, map, size * sizeof *map);
    return SPDLRR_OK;
}

spdlrr_status labeller_decode(const void *bytes, size_t size, labeller **result,
                              spdlrr_error *error) {
    uint64_t hash = 0;
    if (size <= sizeof hash)
        return fail_damaged(error);
    size -= sizeof hash;
    memcpy(&hash, (const unsigned char *)bytes + size, sizeof hash);
    if (GUINT64_FROM_LE(hash) != XXH3_64bits(bytes, size))
        return fail_damaged(error);
    uint32_t version = 0, kind = 0, width = 0, rule = 0, dims = 0;
    memcpy(&version, bytes, size_min(size, sizeof version));
    if (GUINT32_FROM_LE(version) != VERSION)
        return FAIL(error, SPDLRR_INVALID, "the labeller was saved by a newer version of spdlrr");

    AUTO(labeller) labeller *trained = NEW(labeller, 1, 1);
    if (!trained)
        return FAIL_MEMORY(error);
    g_autoptr(GBytes) copy = g_bytes_new(bytes, size);
    g_autoptr(GVariant) stored =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(LAYOUT), copy, FALSE));
    g_autoptr(GVariant) value = little_endian(stored);
    g_autoptr(GVariant) fitted = NULL, map = NULL, starts = NULL, numbers = NULL;
    g_variant_get(value, "(uu^aay@ayu@aduu@au@ad)", &version, &kind, &trained->names, &fitted,
                  &width, &map, &rule, &dims, &starts, &numbers);
    if (kind > LABELLER_CLUSTERING)
        return fail_damaged(error);
    trained->kind = (labeller_kind)kind;
    TRY(decode_model(fitted, width, map, trained, error));
    TRY(decode_rule(rule, dims, starts, numbers, trained, error));
    *result = TAKE(trained);
    return SPDLRR_OK;
}
