#include "ingest/files/number.h"

#include <float.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400,
    EXACT_DIGITS = 19, /* these, and powers of ten up to the next, fit in 64 bits of mantissa */
    EXACT_POWER = 27,
};

/* A cursor in the text, and the same number in C's spelling. */
typedef struct scan {
    const char *at;
    char plain[LONGEST_NUMBER + 1];
    size_t length;
    int digits;
    uint64_t mantissa; /* the digits as a whole number, if they fit */
} scan;

static bool skip(scan *state, const char *word) {
    size_t length = strlen(word);
    bool found = strncmp(state->at, word, length) == 0;
    state->at += found ? length : 0;
    return found;
}

static void copy_sign(scan *state) {
    if (skip(state, "-") || skip(state, "\u2212"))
        state->plain[state->length++] = '-';
    else
        skip(state, "+");
}

static int copy_digits(scan *state) {
    const char *at = state->at;
    char *plain = state->plain + state->length;
    uint64_t mantissa = state->mantissa;
    int digits = state->digits;
    for (; *at >= '0' && *at <= '9'; at++) {
        digits += digits > 0 || *at != '0';
        mantissa = 10 * mantissa + (uint64_t)(*at - '0');
        *plain++ = *at;
    }
    int count = (int)(at - state->at);
    state->at = at;
    state->length += count;
    state->mantissa = mantissa;
    state->digits = digits;
    return count;
}

/* The digits before the mark, or -1 if their groups are not of three. */
static int copy_whole_part(scan *state, char mark) {
    bool zero = *state->at == '0';
    int count = copy_digits(state);
    if (zero || count < 1 || count > 3 || *state->at == mark)
        return count;
    while (skip(state, mark == '.' ? "," : ".") || skip(state, "'") || skip(state, "\u00a0") ||
           skip(state, "\u202f"))
        if (copy_digits(state) != 3)
            return -1;
    return count;
}

/* Checks the spelling, and fills in all but the value. */
static bool scan_number(const char *text, char mark, scan *state, written_number *number) {
    if (strlen(text) > LONGEST_NUMBER)
        return false;
    state->at = text;
    state->length = 0;
    state->digits = 0;
    state->mantissa = 0;
    *number = (written_number){0};
    copy_sign(state);
    if (g_ascii_isalpha(*state->at)) {
        g_strlcpy(state->plain + state->length, state->at, sizeof state->plain - state->length);
        return g_ascii_strcasecmp(state->at, "nan") == 0 ||
               g_ascii_strcasecmp(state->at, "inf") == 0;
    }
    int whole = copy_whole_part(state, mark);
    if (*state->at == mark) {
        state->at++;
        state->plain[state->length++] = '.';
        number->decimals = copy_digits(state);
    }
    if (whole < 0 || whole + number->decimals == 0 || state->at[-1] == ',')
        return false;
    number->digits = state->digits;
    if (*state->at && strchr("eEdD", *state->at)) {
        state->at++;
        state->plain[state->length++] = 'e';
        const char *exponent = state->plain + state->length;
        uint64_t mantissa = state->mantissa;
        state->mantissa = 0;
        copy_sign(state);
        int count = copy_digits(state);
        if (count < 1 || count > 4)
            return false;
        number->decimals += *exponent == '-' ? (int)state->mantissa : -(int)state->mantissa;
        state->mantissa = mantissa;
    }
    state->plain[state->length] = '\0';
    return *state->at == '\0';
}

/* strtod's result in a fraction of its time. Both operands are exact, so the one operation rounds
 * correctly, and so does narrowing it unless it lies midway between two doubles. */
static bool convert_short(const scan *state, written_number *number) {
    static const long double powers[EXACT_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L,
    };
    int places = number->decimals;
    if (LDBL_MANT_DIG < 64 || number->digits < 1 || number->digits > EXACT_DIGITS ||
        ABS(places) > EXACT_POWER)
        return false;
    long double wide =
        places < 0 ? state->mantissa * powers[-places] : state->mantissa / powers[places];
    double narrow = (double)wide;
    long double mirrored = wide + (wide - narrow);
    number->value = *state->plain == '-' ? -narrow : narrow;
    return wide == narrow || mirrored != (double)mirrored;
}

bool number_parse(const char *text, char mark, written_number *number) {
    scan state;
    if (!scan_number(text, mark, &state, number))
        return false;
    if (!convert_short(&state, number))
        number->value = g_ascii_strtod(state.plain, NULL);
    return true;
}

static bool fits(const char *text, char mark) {
    scan state;
    written_number number;
    return scan_number(text, mark, &state, &number);
}

bool text_is_number(const char *text) {
    return fits(text, '.') || fits(text, ',');
}

char number_mark(const char *text) {
    bool point = fits(text, '.');
    return point == fits(text, ',') ? '\0' : point ? '.' : ',';
}
