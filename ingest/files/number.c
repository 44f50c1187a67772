#include "ingest/files/number.h"

#include <glib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400,
};

/* A cursor in the text, and the same number in C's spelling. */
typedef struct scan {
    const char *at;
    char plain[LONGEST_NUMBER + 1];
    size_t length;
    int digits;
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
    int count = 0;
    for (; g_ascii_isdigit(*state->at); count++) {
        state->digits += state->digits > 0 || *state->at != '0';
        state->plain[state->length++] = *state->at++;
    }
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
        copy_sign(state);
        int count = copy_digits(state);
        if (count < 1 || count > 4)
            return false;
        state->plain[state->length] = '\0';
        number->decimals -= (int)g_ascii_strtoll(exponent, NULL, 10);
    }
    state->plain[state->length] = '\0';
    return *state->at == '\0';
}

bool number_parse(const char *text, char mark, written_number *number) {
    scan state;
    if (!scan_number(text, mark, &state, number))
        return false;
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
