#include "store/settings.h"

#include <inttypes.h>

#include "solver/geometry/spd.h"
#include "solver/lrr/solve.h"
#include "store/database.h"

typedef struct field {
    const char *name;
    size_t offset;
    json_type type;
    double least, most;
    const char *const *words; /* that a text may be; NULL for any */
} field;

static const char *const KEEP_WORDS[] = {"spread", "recent", "mixed", "", NULL};

#define FIELD(name, ...)                                                                           \
    { #name, offsetof(store_settings, name), __VA_ARGS__ }
static const field FIELDS[] = {
    FIELD(dimension, JSON_INTEGER, .most = SPD_MAX_DIMENSION),
    FIELD(descriptor, JSON_STRING, .words = NULL),
    FIELD(block, JSON_INTEGER, .most = INT32_MAX),
    FIELD(uncentred, JSON_INTEGER, .most = 1),
    FIELD(area, JSON_INTEGER, .most = INT32_MAX),
    FIELD(dictionary, JSON_INTEGER, .least = SETTING_ALL, .most = DICTIONARY_MAX_ATOMS),
    FIELD(keep, JSON_STRING, .words = KEEP_WORDS),
    FIELD(default_keep, JSON_STRING, .words = KEEP_WORDS),
    FIELD(lambda, JSON_REAL, .most = 1e100),
    FIELD(tolerance, JSON_REAL, .least = 1e-16, .most = 1e3),
    FIELD(gram_cache, JSON_INTEGER, .least = SETTING_ALL, .most = 1e18),
    FIELD(log_cache, JSON_INTEGER, .least = SETTING_ALL, .most = 1e18),
    FIELD(thumbnails, JSON_INTEGER, .most = 1e18),
};

store_settings settings_defaults(void) {
    return (store_settings){
        .default_keep = "spread",
        .tolerance = 1e-4,
        .gram_cache = INT64_C(8) << 20,
        .log_cache = INT64_C(4) << 30,
        .thumbnails = INT64_C(32) << 20,
    };
}

bool settings_are_settled(const store_settings *settings) {
    return settings->dimension && settings->descriptor[0] && (settings->block || settings->area);
}

static const field *find_field(const char *name) {
    for (size_t k = 0; k < G_N_ELEMENTS(FIELDS); k++)
        if (g_strcmp0(FIELDS[k].name, name) == 0)
            return &FIELDS[k];
    return NULL;
}

static const void *field_in(const field *entry, const store_settings *settings) {
    return (const char *)settings + entry->offset;
}

json_t *settings_to_json(const store_settings *settings) {
    json_t *object = json_object();
    for (size_t k = 0; k < G_N_ELEMENTS(FIELDS); k++) {
        const void *value = field_in(&FIELDS[k], settings);
        json_object_set_new(object, FIELDS[k].name,
                            FIELDS[k].type == JSON_STRING ? json_string(value)
                            : FIELDS[k].type == JSON_REAL ? json_real(*(const double *)value)
                                                          : json_integer(*(const int64_t *)value));
    }
    return object;
}

static bool set_field(const field *entry, const json_t *value, store_settings *settings) {
    void *place = (char *)settings + entry->offset;
    if (entry->type == JSON_STRING) {
        const char *text = json_string_value(value);
        return text && (!entry->words || g_strv_contains(entry->words, text)) &&
               g_strlcpy(place, text, SETTING_NAME_SIZE) < SETTING_NAME_SIZE;
    }
    double number = json_number_value(value);
    if (entry->type == JSON_REAL)
        *(double *)place = number;
    else
        *(int64_t *)place = json_integer_value(value);
    bool typed = entry->type == JSON_REAL ? json_is_number(value) : json_is_integer(value);
    return typed && number >= entry->least && number <= entry->most;
}

spdlrr_status settings_apply(store_settings *settings, const json_t *changes, spdlrr_error *error) {
    if (changes && !json_is_object(changes))
        return FAIL(error, SPDLRR_INVALID, "settings must be a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)changes, name, value) {
        const field *entry = find_field(name);
        if (!entry)
            return FAIL(error, SPDLRR_INVALID, "there is no setting '%.40s'", name);
        if (set_field(entry, value, settings))
            continue;
        if (entry->type == JSON_STRING)
            return FAIL(error, SPDLRR_INVALID, "the setting %s cannot have that value", name);
        return FAIL(error, SPDLRR_INVALID, "the setting %s must be a number from %g to %g", name,
                    entry->least, entry->most);
    }
    return SPDLRR_OK;
}

spdlrr_status store_get_settings(store *self, store_settings *settings, spdlrr_error *error) {
    *settings = settings_defaults();
    QUERY(rows, self, "SELECT name, value FROM settings");
    while (query_next(&rows)) {
        const field *entry = find_field(query_text(&rows, 0));
        if (!entry)
            continue;
        json_auto_t *value = entry->type == JSON_STRING ? json_string(query_text(&rows, 1))
                             : entry->type == JSON_REAL ? json_real(query_real(&rows, 1))
                                                        : json_integer(query_integer(&rows, 1));
        if (!set_field(entry, value, settings))
            return FAIL(error, SPDLRR_INVALID, "%s: the setting %s is damaged", self->path,
                        entry->name);
    }
    return query_status(&rows, error);
}

static spdlrr_status write_changes(store *self, const store_settings *before,
                                   const store_settings *after, spdlrr_error *error) {
    for (size_t k = 0; k < G_N_ELEMENTS(FIELDS); k++) {
        const field *entry = &FIELDS[k];
        const void *old = field_in(entry, before), *value = field_in(entry, after);
        if ((entry->type == JSON_STRING ? strcmp(old, value) : memcmp(old, value, 8)) == 0)
            continue;
        TRY(EXECUTE(self, error, "INSERT OR REPLACE INTO settings VALUES (?, ?)",
                    SQL_TEXT(entry->name),
                    entry->type == JSON_STRING ? SQL_TEXT(value)
                    : entry->type == JSON_REAL ? SQL_REAL(*(const double *)value)
                                               : SQL_INTEGER(*(const int64_t *)value)));
    }
    return SPDLRR_OK;
}

static bool same_recipe(const store_settings *a, const store_settings *b) {
    return strcmp(a->descriptor, b->descriptor) == 0 && a->block == b->block &&
           a->uncentred == b->uncentred && a->area == b->area;
}

static spdlrr_status check_against_points(const store *self, const store_settings *before,
                                          const store_settings *after, spdlrr_error *error) {
    if (settings_are_settled(before) && !same_recipe(before, after)) {
        g_autofree char *block = g_strdup_printf(" --block %" PRId64, before->block);
        return FAIL(error, SPDLRR_INVALID,
                    "%s holds points made with --descriptor %s%s%s; use the same, or another store",
                    self->path, before->descriptor, before->block ? block : " from whole frames",
                    before->uncentred ? ", uncentred" : "");
    }
    if (before->dimension != after->dimension)
        return FAIL(error, SPDLRR_INVALID,
                    "%s holds %" PRId64 "x%" PRId64 " matrices, not %" PRId64 "x%" PRId64
                    "; use another store",
                    self->path, before->dimension, before->dimension, after->dimension,
                    after->dimension);
    return SPDLRR_OK;
}

static spdlrr_status replace_settings(store *self, const store_settings *before,
                                      const store_settings *after, spdlrr_error *error) {
    int64_t stored = 0;
    TRY(FETCH(self, &stored, error, "SELECT next_id FROM counters"));
    if (stored > 0)
        TRY(check_against_points(self, before, after, error));
    return write_changes(self, before, after, error);
}

spdlrr_status store_configure(store *self, const json_t *changes, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    store_settings before;
    TRY(store_get_settings(self, &before, error));
    store_settings after = before;
    TRY(settings_apply(&after, changes, error));
    /* With another recipe, the next frame settles the rest anew. */
    if (settings_are_settled(&before) && !same_recipe(&before, &after))
        after.area = after.dimension = 0;
    TRY(replace_settings(self, &before, &after, error));
    return transaction_commit(&change, error);
}

spdlrr_status store_settle(store *self, const store_settings *proposal, store_settings *settings,
                           spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    TRY(store_get_settings(self, settings, error));
    if (settings_are_settled(settings))
        return SPDLRR_OK;
    store_settings before = *settings;
    g_strlcpy(settings->descriptor, proposal->descriptor, SETTING_NAME_SIZE);
    settings->dimension = proposal->dimension;
    settings->block = proposal->block;
    settings->uncentred = proposal->uncentred;
    settings->area = proposal->area;
    TRY(replace_settings(self, &before, settings, error));
    return transaction_commit(&change, error);
}
