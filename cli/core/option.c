#include "cli/core/option.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct unit {
    const char *name;
    double factor;
} unit;

bool parse_count(const char *text, size_t *count) {
    guint64 value;
    /* Up to 2^53, so that a double holds it exactly. */
    if (!g_ascii_string_to_unsigned(text, 10, 0, (guint64)1 << 53, &value, NULL))
        return false;
    *count = value;
    return true;
}

/* A finite number from 0, followed by one of `units`. */
static bool parse_quantity(const char *text, const unit *units, double *quantity) {
    char *rest;
    double number = g_ascii_strtod(text, &rest);
    if (rest == text || !(number >= 0))
        return false;
    rest += strspn(rest, " ");
    for (; units->name; units++) {
        if (g_ascii_strcasecmp(rest, units->name) == 0) {
            *quantity = number * units->factor;
            return isfinite(*quantity);
        }
    }
    return false;
}

bool parse_size(const char *text, double *bytes) {
    static const unit units[] = {
        {"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},  {"KiB", 0x1p10},
        {"M", 0x1p20},   {"MB", 0x1p20}, {"MiB", 0x1p20}, {"G", 0x1p30},   {"GB", 0x1p30},
        {"GiB", 0x1p30}, {"T", 0x1p40},  {"TB", 0x1p40},  {"TiB", 0x1p40}, {0},
    };
    /* "30m" may well mean minutes, and --retain must never take it for 30 MiB. */
    return !g_str_has_suffix(text, "m") && parse_quantity(text, units, bytes) && *bytes < 0x1p62;
}

bool parse_age(const char *text, double *seconds) {
    static const unit units[] = {
        {"s", 1},          {"sec", 1},    {"m", 60},
        {"min", 60},       {"h", 3600},   {"hour", 3600},
        {"hours", 3600},   {"d", 86400},  {"day", 86400},
        {"days", 86400},   {"w", 604800}, {"week", 604800},
        {"weeks", 604800}, {0},
    };
    /* Nor may it take "30M" for minutes. */
    return !g_str_has_suffix(text, "M") && parse_quantity(text, units, seconds);
}

static bool parse_choice(const char *choices, const char *text, double *index) {
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (size_t k = 0; words[k]; k++) {
        if (g_ascii_strcasecmp(words[k], text) == 0) {
            *index = (double)k;
            return true;
        }
    }
    return false;
}

/* NULL if `text` is of the option's kind, and otherwise what it should have been. */
static const char *parse_kind(const option *entry, const char *text, double *number) {
    static const unit plain[] = {{"", 1}, {0}};
    size_t count;
    switch (entry->kind) {
    case OPTION_CHOICE:
        return parse_choice(entry->value, text, number) ? NULL : entry->value;
    case OPTION_COUNT:
        if (!parse_count(text, &count))
            return "a whole number";
        *number = (double)count;
        return NULL;
    case OPTION_NUMBER:
        return parse_quantity(text, plain, number) ? NULL : "a number from 0";
    case OPTION_POSITIVE:
        return parse_quantity(text, plain, number) && *number > 0 ? NULL : "a number above 0";
    case OPTION_SIZE:
        return parse_size(text, number) ? NULL : "a size such as 500K, 8M or 2G";
    case OPTION_AGE:
        return parse_age(text, number) ? NULL : "an age such as 90s, 15min, 12h or 7d";
    case OPTION_FLAG:
        return NULL;
    default:
        return *text ? NULL : "a value";
    }
}

spdlrr_status option_parse(const option *entry, const char *text, double *number,
                           spdlrr_error *error) {
    *number = 0;
    if (entry->word && g_ascii_strcasecmp(text, entry->word) == 0)
        return SPDLRR_OK;
    const char *wanted = parse_kind(entry, text, number);
    if (wanted)
        return FAIL(error, SPDLRR_INVALID, "--%s takes %s%s%s, not '%s'", entry->name, wanted,
                    entry->word ? " or " : "", entry->word ? entry->word : "", text);
    if (*number < entry->least)
        return FAIL(error, SPDLRR_INVALID, "--%s must be at least %.15g, not %s", entry->name,
                    entry->least, text);
    if (entry->most > 0 && *number > entry->most)
        return FAIL(error, SPDLRR_INVALID, "--%s must be at most %.15g, not %s", entry->name,
                    entry->most, text);
    return SPDLRR_OK;
}
