#include "cli/core/command.h"

#include <popt.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/core/suggest.h"

static const option common_options[] = {
    {"json", OPTION_FLAG, .help = "print the result, or the error, as one JSON object"},
    {"threads", OPTION_COUNT, "N", .help = "threads to compute on (default: one per processor)",
     .least = 1, .most = POOL_MAX_THREADS},
    {"help", OPTION_FLAG, .help = "show this help", .letter = 'h'},
    {0},
};

const option *command_option(const command *entry, size_t index) {
    for (size_t group = 0; group <= COMMAND_MAX_GROUPS; group++) {
        const option *row = group < COMMAND_MAX_GROUPS ? entry->options[group] : common_options;
        for (; row && row->name; row++)
            if (index-- == 0)
                return row;
    }
    return NULL;
}

const char *option_text(const invocation *call, const char *name, const char *otherwise) {
    const char *text = g_hash_table_lookup(call->given, name);
    return text ? text : otherwise;
}

bool option_given(const invocation *call, const char *name) {
    return option_text(call, name, NULL) != NULL;
}

/* The number of an option that was given; `for_word` if it was given as its word. */
static double given_number(const invocation *call, const char *name, double for_word) {
    const char *text = option_text(call, name, "");
    const option *row;
    for (size_t k = 0; strcmp((row = command_option(call->command, k))->name, name) != 0;)
        k++;
    if (row->word && g_ascii_strcasecmp(text, row->word) == 0)
        return for_word;
    double number;
    option_parse(row, text, &number, NULL);
    return number;
}

size_t option_count(const invocation *call, const char *name, size_t otherwise) {
    if (!option_given(call, name))
        return otherwise;
    double number = given_number(call, name, -1);
    return number < 0 ? SIZE_MAX : (size_t)number;
}

double option_number(const invocation *call, const char *name, double otherwise) {
    return option_given(call, name) ? given_number(call, name, 0) : otherwise;
}

const char *option_first_given(const invocation *call, const option *options) {
    for (; options->name; options++)
        if (option_given(call, options->name))
            return options->name;
    return NULL;
}

spdlrr_status invocation_refuse(invocation *call, const option *options, const char *reason,
                                spdlrr_error *error) {
    const char *stray = option_first_given(call, options);
    return stray ? USAGE(call, error, "--%s %s", stray, reason) : SPDLRR_OK;
}

/* Whether the existing file `output` is `input` under any name, or lies in the folder `input`. */
static bool holds_file(const char *input, const char *output) {
    struct stat read, written;
    if (stat(strcmp(input, "-") == 0 ? "/dev/stdin" : input, &read) != 0 ||
        stat(output, &written) != 0)
        return false;
    if (!S_ISDIR(read.st_mode))
        return read.st_dev == written.st_dev && read.st_ino == written.st_ino;
    AUTO_FREE char *folder = realpath(input, NULL), *file = realpath(output, NULL);
    return folder && file && g_str_has_prefix(file, folder) && file[strlen(folder)] == '/';
}

static const char *input_holding(const invocation *call, const char *path) {
    for (size_t k = 0; k < call->argument_count; k++)
        if (holds_file(call->arguments[k], path))
            return call->arguments[k];
    const option *row;
    for (size_t k = 0; (row = command_option(call->command, k)); k++) {
        const char *input = option_text(call, row->name, NULL);
        if (row->kind == OPTION_PATH && input && holds_file(input, path))
            return input;
    }
    return NULL;
}

spdlrr_status invocation_check_output(const invocation *call, const char *path,
                                      spdlrr_error *error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_equal(path, "-"))
        return FAIL(error, SPDLRR_INVALID, "an output is a file: name one, or /dev/stdout");
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return FAIL(error, SPDLRR_IO, "cannot write %s: it is a folder", path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return FAIL(error, SPDLRR_IO, "cannot write %s: there is no folder %s", path, folder);
    const char *input = input_holding(call, path);
    if (input)
        return FAIL(error, SPDLRR_INVALID,
                    "writing %s would overwrite the input %s: choose another name", path, input);
    return SPDLRR_OK;
}

/* The command's options as popt wants them, each answering with its index plus 1. */
static GArray *popt_table(const command *entry) {
    GArray *table = g_array_new(true, true, sizeof(struct poptOption));
    const option *row;
    for (int k = 0; (row = command_option(entry, k)); k++) {
        struct poptOption converted = {
            .longName = row->name,
            .shortName = row->letter,
            .argInfo = row->kind == OPTION_FLAG ? POPT_ARG_NONE : POPT_ARG_STRING,
            .val = k + 1,
        };
        g_array_append_val(table, converted);
    }
    return table;
}

static spdlrr_status refuse_option(invocation *call, const char *word, int code,
                                   spdlrr_error *error) {
    if (code == POPT_ERROR_NOARG)
        return USAGE(call, error, "%s needs a value", word);
    if (code != POPT_ERROR_BADOPT)
        return USAGE(call, error, "%s: %s", word, poptStrerror(code));
    const char *start = word + strspn(word, "-");
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    suggestion best = {.typed = name};
    const option *row;
    for (size_t k = 0; (row = command_option(call->command, k)); k++)
        suggestion_offer(&best, row->name);
    if (best.word)
        return USAGE(call, error, "there is no option %s; did you mean --%s?", word, best.word);
    return USAGE(call, error, "there is no option %s", word);
}

static spdlrr_status read_words(invocation *call, poptContext context, spdlrr_error *error) {
    int code;
    while ((code = poptGetNextOpt(context)) > 0) {
        const option *row = command_option(call->command, code - 1);
        AUTO_FREE char *text = poptGetOptArg(context);
        g_hash_table_insert(call->given, (char *)row->name, g_strdup(text ? text : ""));
    }
    if (code != -1)
        return refuse_option(call, poptBadOption(context, POPT_BADOPTION_NOALIAS), code, error);
    const char **rest = poptGetArgs(context);
    call->arguments = rest ? g_strdupv((char **)rest) : g_new0(char *, 1);
    call->argument_count = g_strv_length(call->arguments);
    return SPDLRR_OK;
}

static spdlrr_status check_usage(invocation *call, spdlrr_error *error) {
    const command *entry = call->command;
    if (call->argument_count < entry->least_arguments)
        return USAGE(call, error, "an argument is missing");
    if (call->argument_count > entry->most_arguments)
        return USAGE(call, error, "'%s' is one argument too many",
                     call->arguments[entry->most_arguments]);
    const option *row;
    for (size_t k = 0; (row = command_option(entry, k)); k++) {
        const char *text = option_text(call, row->name, NULL);
        double number;
        if (!text && row->required)
            return USAGE(call, error, "--%s %s is missing", row->name, row->value);
        if (text && option_parse(row, text, &number, error) != SPDLRR_OK) {
            call->misused = true;
            return SPDLRR_INVALID;
        }
    }
    return SPDLRR_OK;
}

static spdlrr_status check_outputs(invocation *call, spdlrr_error *error) {
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const option *row;
    for (size_t k = 0; (row = command_option(call->command, k)); k++) {
        if (row->kind != OPTION_OUTPUT || !option_given(call, row->name))
            continue;
        const char *path = option_text(call, row->name, NULL);
        TRY(invocation_check_output(call, path, error));
        if (!g_hash_table_add(taken, g_canonicalize_filename(path, NULL)))
            return USAGE(call, error, "--%s and another output name the same file, %s", row->name,
                         path);
    }
    return SPDLRR_OK;
}

spdlrr_status invocation_parse(invocation *call, int count, const char **words,
                               spdlrr_error *error) {
    call->given = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) table = popt_table(call->command);
    poptContext context =
        poptGetContext(NULL, count, words, (void *)table->data, POPT_CONTEXT_KEEP_FIRST);
    if (!context)
        return FAIL_MEMORY(error);
    spdlrr_status status = read_words(call, context, error);
    poptFreeContext(context);
    TRY(status);
    if (option_given(call, "help"))
        return SPDLRR_OK;
    TRY(check_usage(call, error));
    return check_outputs(call, error);
}

void invocation_clear(invocation *call) {
    g_strfreev(call->arguments);
    g_clear_pointer(&call->given, g_hash_table_unref);
    json_decref(call->result);
    if (call->threads)
        pool_free(call->threads);
}
