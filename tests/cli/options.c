#include "cli/core/command.h"
#include "cli/core/suggest.h"
#include "tests/support/check.h"

static const option options[] = {
    {"dictionary", OPTION_COUNT, "N", .help = "", .word = "all", .least = 1, .most = 100},
    {"lambda", OPTION_POSITIVE, "X", .help = "", .word = "auto"},
    {"cache", OPTION_SIZE, "SIZE", .help = ""},
    {"keep", OPTION_CHOICE, "spread|recent", .help = "", .letter = 'k'},
    {0},
};
static const command example = {"try", .most_arguments = 1, .options = {options}};

#define AUTO_CALL __attribute__((cleanup(invocation_clear)))

static spdlrr_status parse(invocation *call, const char *line) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    *call = (invocation){.command = &example};
    return invocation_parse(call, (int)g_strv_length(words), (const char **)words, &failure);
}

Test(options, values_are_read_by_kind_on_either_side_of_arguments) {
    AUTO_CALL invocation call;
    CHECK_OK(parse(&call, "--dictionary all --lambda=1e-3 file --cache 1.5M -k recent"));
    cr_assert(call.argument_count == 1 && g_str_equal(call.arguments[0], "file"));
    cr_assert(option_count(&call, "dictionary", 0) == SIZE_MAX);
    cr_assert(option_count(&call, "cache", 0) == 3 << 19 && option_count(&call, "keep", 0) == 1);
    cr_assert(option_count(&call, "threads", 7) == 7);
    CHECK_NEAR(option_number(&call, "lambda", 0), 1e-3, 0);
}

Test(options, wrong_usage_names_the_option_and_what_it_takes) {
    static const char *const cases[][2] = {
        {"--dictionary 0", "at least 1"},
        {"--dictionary 101", "at most 100"},
        {"--dictionary -1", "a whole number or all, not '-1'"},
        {"--lambda nan", "a number above 0"},
        {"--lambda 0,5", "a number above 0"},
        {"--lambda", "needs a value"},
        {"--keep all", "spread|recent"},
        {"--lamda 1", "did you mean --lambda?"},
        {"a b", "'b' is one argument too many"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        AUTO_CALL invocation call;
        CHECK_FAILS(parse(&call, cases[k][0]), SPDLRR_INVALID, cases[k][1]);
        cr_assert(call.misused);
    }
}

Test(options, minutes_and_megabytes_are_never_confused) {
    double value;
    cr_assert(parse_age("30m", &value) && value == 1800 && !parse_size("30m", &value));
    cr_assert(parse_size("30M", &value) && value == 30 << 20 && !parse_age("30M", &value));
    cr_assert(!parse_age("30", &value) && !parse_size("1e30G", &value));
}

Test(options, only_a_near_word_is_suggested) {
    suggestion near = {.typed = "stauts"}, far = {.typed = "plot"};
    for (const char *const *word = (const char *[]){"shots", "status", "solve", NULL}; *word;
         word++) {
        suggestion_offer(&near, *word);
        suggestion_offer(&far, *word);
    }
    cr_assert(g_strcmp0(near.word, "status") == 0 && !far.word);
}
