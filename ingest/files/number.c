#include "ingest/files/number.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400,
    EXACT_DIGITS = 19, /* these, and powers of ten up to the next, fit in 64 bits of mantissa */
    EXACT_POWER = 27,
};

#define MINUS_SIGN "\u2212"

typedef struct scan {
    const char *at;
    int digits;        /* from the first that is not 0 */
    uint64_t mantissa; /* the digits as a whole number, if they fit */
    bool negative;
} scan;

static inline bool skip(scan *state, const char *word) {
    bool found = *state->at == *word && strncmp(state->at, word, strlen(word)) == 0;
    state->at += found ? strlen(word) : 0;
    return found;
}

/* Signs come at random, so this takes no branch on the usual ones. */
static inline void read_sign(scan *state) {
    char first = *state->at;
    state->negative = first == '-';
    if (first == *MINUS_SIGN)
        state->negative = skip(state, MINUS_SIGN);
    state->at += (first == '-') | (first == '+');
}

/* How many there were; past the longest number, any such count. */
static inline int read_digits(scan *state) {
    const char *start = state->at;
    for (unsigned digit; (digit = (unsigned char)*state->at - '0') <= 9; state->at++) {
        state->digits += (state->digits | digit) != 0;
        state->mantissa = 10 * state->mantissa + digit;
    }
    return (int)MIN(state->at - start, LONGEST_NUMBER + 1);
}

/* The digits before the mark, or -1 if their groups are not of three. */
static inline int read_whole_part(scan *state, char mark) {
    const char *start = state->at;
    int count = read_digits(state);
    if (*state->at == mark || *start == '0' || count < 1 || count > 3)
        return count;
    while (skip(state, mark == '.' ? "," : ".") || skip(state, "'") || skip(state, "\u00a0") ||
           skip(state, "\u202f"))
        if (read_digits(state) != 3)
            return -1;
    return count;
}

static inline bool read_exponent(scan *state, written_number *number) {
    scan exponent = {state->at + 1, .digits = 0};
    read_sign(&exponent);
    int count = read_digits(&exponent);
    if (count < 1 || count > 4)
        return false;
    number->decimals += exponent.negative ? (int)exponent.mantissa : -(int)exponent.mantissa;
    state->at = exponent.at;
    return true;
}

/* strtod's result in a fraction of its time. Both operands are exact, so the one operation rounds
 * correctly, and so does narrowing it unless it lies midway between two doubles. */
static inline bool convert_short(uint64_t mantissa, written_number *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int places = number->decimals, shift = ABS(places);
    if (number->digits <= DBL_DIG && shift < (int)G_N_ELEMENTS(powers)) {
        double exact = (double)(int64_t)mantissa;
        number->value = places < 0 ? exact * powers[shift] : exact / powers[shift];
        return true;
    }
    if (LDBL_MANT_DIG < 64 || number->digits > EXACT_DIGITS || shift > EXACT_POWER)
        return false;
    long double power = (long double)powers[shift / 2] * powers[shift - shift / 2];
    long double wide = places < 0 ? mantissa * power : mantissa / power;
    double narrow = number->value = (double)wide;
    long double mirrored = wide + (wide - narrow);
    return wide == narrow || mirrored != (double)mirrored;
}

/* Hands strtod the digits, whatever stood between them, and their power of ten. */
static double convert_long(const char *digits, int decimals) {
    char plain[LONGEST_NUMBER + 16];
    size_t length = 0;
    for (; *digits && !g_ascii_isalpha(*digits); digits++)
        if (g_ascii_isdigit(*digits))
            plain[length++] = *digits;
    g_snprintf(plain + length, sizeof plain - length, "e%d", -decimals);
    return g_ascii_strtod(plain, NULL);
}

static bool read_word(const char *word, double *value) {
    bool infinite = g_ascii_strcasecmp(word, "inf") == 0;
    *value = infinite ? INFINITY : NAN;
    return infinite || g_ascii_strcasecmp(word, "nan") == 0;
}

bool number_parse(const char *text, char mark, written_number *number) {
    scan state = {text, .digits = 0};
    written_number found = {0};
    read_sign(&state);
    const char *start = state.at;
    int whole = read_whole_part(&state, mark);
    if (*state.at == mark) {
        state.at++;
        found.decimals = read_digits(&state);
    }
    found.digits = state.digits;
    if (state.at == start) {
        if (!read_word(start, &found.value))
            return false;
    } else {
        if (whole < 0 || whole + found.decimals == 0 || state.at[-1] == ',')
            return false;
        if (*state.at && !(strchr("eEdD", *state.at) && read_exponent(&state, &found)))
            return false;
        if (*state.at || state.at - text > LONGEST_NUMBER)
            return false;
        if (!convert_short(state.mantissa, &found))
            found.value = convert_long(start, found.decimals);
    }
    found.value = copysign(found.value, state.negative ? -1 : 1);
    *number = found;
    return true;
}

static bool fits(const char *text, char mark) {
    written_number number;
    return number_parse(text, mark, &number);
}

bool text_is_number(const char *text) {
    return fits(text, '.') || fits(text, ',');
}

char number_mark(const char *text) {
    bool point = fits(text, '.');
    return point == fits(text, ',') ? '\0' : point ? '.' : ',';
}
