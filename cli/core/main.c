#include <string.h>

#include "cli/core/command.h"
#include "cli/core/help.h"
#include "cli/core/interrupt.h"
#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/core/suggest.h"

enum {
    EXIT_USAGE = 2,
};

static GPtrArray *all_commands(void) {
    const command *const *lists[] = {stream_commands, query_commands, task_commands,
                                     vision_commands, latent_commands};
    GPtrArray *commands = g_ptr_array_new();
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        for (const command *const *entry = lists[k]; *entry; entry++)
            g_ptr_array_add(commands, (void *)*entry);
    g_ptr_array_add(commands, NULL);
    return commands;
}

static spdlrr_status find_command(invocation *call, const command *const *commands,
                                  const char *name, spdlrr_error *error) {
    suggestion best = {.typed = name};
    for (; *commands; commands++) {
        if (strcmp((*commands)->name, name) == 0) {
            call->command = *commands;
            return SPDLRR_OK;
        }
        suggestion_offer(&best, (*commands)->name);
    }
    if (best.word)
        return USAGE(call, error, "there is no command '%s'; did you mean %s?", name, best.word);
    return USAGE(call, error, "there is no command '%s'; 'spdlrr --help' lists them", name);
}

/* Answers the words that ask about the program itself. */
static bool describe_program(const command *const *commands, const char *word) {
    if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        help_overview(stdout, commands);
    else if (strcmp(word, "--version") == 0)
        puts("spdlrr " SPDLRR_VERSION);
    else if (strcmp(word, "--man-page") == 0)
        help_man_page(commands);
    else if (strcmp(word, "--bash-completion") == 0)
        help_completion(commands);
    else
        return false;
    return true;
}

static void print_result(const invocation *call, bool failed, const spdlrr_error *error) {
    progress_clear();
    const command *entry = call->command;
    bool empty = json_object_size(call->result) == 0;
    if (call->json) {
        if (failed)
            json_object_set_new(call->result, "error", result_text(error->message));
        if (failed || !empty || !entry->streams)
            result_print_json(call->result);
    } else if (!empty && !g_str_equal(option_text(call, "output", ""), "/dev/stdout")) {
        (!failed && entry->print ? entry->print : result_print)(call->result);
    }
    fflush(stdout);
    if (failed)
        notice("%s", error->message);
    if (call->misused && entry)
        fprintf(stderr, "Usage: spdlrr %s %s\n'spdlrr %s --help' lists the options.\n", entry->name,
                entry->usage, entry->name);
}

static spdlrr_status run_command(invocation *call, spdlrr_error *error) {
    TRY(pool_new(option_count(call, "threads", 0), &call->threads, error));
    interrupt_listen(call->command->drains ? NULL : call->threads);
    spdlrr_status status = call->command->run(call, error);
    interrupt_listen(NULL);
    return status;
}

/* `words` starts at the command's name. */
static int dispatch(const command *const *commands, int count, const char **words) {
    bool help = count > 1 && strcmp(words[0], "help") == 0;
    if (!help && describe_program(commands, words[0]))
        return EXIT_SUCCESS;
    /* Looked for before parsing, so that a usage error is JSON too. */
    invocation call = {.json = g_strv_contains(words, "--json"), .result = json_object()};
    spdlrr_error error = {""};
    spdlrr_status status = find_command(&call, commands, words[help], &error);
    if (status == SPDLRR_OK && !help)
        status = invocation_parse(&call, count - 1, words + 1, &error);
    if (status == SPDLRR_OK && (help || option_given(&call, "help"))) {
        help_command(call.command);
    } else {
        if (status == SPDLRR_OK)
            status = run_command(&call, &error);
        print_result(&call, status != SPDLRR_OK, &error);
    }
    invocation_clear(&call);
    if (status == SPDLRR_OK)
        return EXIT_SUCCESS;
    return call.misused ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int count, char **words) {
    g_autoptr(GPtrArray) list = all_commands();
    const command *const *commands = (const command *const *)list->pdata;
    if (count < 2) {
        help_overview(stderr, commands);
        return EXIT_USAGE;
    }
    int status = dispatch(commands, count - 1, (const char **)words + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        notice("the result could not be written to stdout");
        return EXIT_FAILURE;
    }
    return status;
}
