/* A command, and one call of it.
 *
 * main parses and checks the arguments, starts the threads, runs the command and prints its result.
 * The exit status is 0 for SPDLRR_OK, 2 for wrong usage and 1 for any other failure. A command that
 * fails after it has filled its result, as an unconverged solve does, has both printed. */
#ifndef CLI_CORE_COMMAND_H
#define CLI_CORE_COMMAND_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "cli/core/option.h"
#include "solver/base/pool.h"

enum {
    COMMAND_MAX_GROUPS = 6,
};

typedef struct invocation invocation;

typedef struct command {
    const char *name;
    const char *summary; /* one line, in lower case, without a full stop */
    const char *usage;   /* what follows the name: "INPUT... --store FILE" */
    const char *details; /* paragraphs, one a line, which --help wraps; may be NULL */
    const char *example; /* whole command lines, one a line */
    size_t least_arguments, most_arguments;    /* SIZE_MAX for any number */
    const option *options[COMMAND_MAX_GROUPS]; /* tables, which commands may share */
    spdlrr_status (*run)(invocation *call, spdlrr_error *error);
    void (*print)(const json_t *result); /* without --json; NULL for result_print */
    bool streams;                        /* prints as it goes, so an empty result is not printed */
    bool drains; /* Ctrl-C leaves the threads running, and the command asks interrupt_raised */
} command;

struct invocation {
    const command *command;
    char **arguments; /* those that are no options, ended by NULL */
    size_t argument_count;
    bool json;
    pool *threads;     /* as many as --threads says */
    json_t *result;    /* an object for the command to fill */
    bool misused;      /* set by USAGE */
    GHashTable *given; /* option names to their text */
};

/* Each folder of cli/ lists its commands in its commands.c, ended by NULL. */
extern const command *const stream_commands[],
    *const query_commands[], *const task_commands[], *const vision_commands[],
                                                         *const latent_commands[];

/* return USAGE(call, error, "export log takes two ids"); exits with status 2. */
#define USAGE(call, error, ...) ((call)->misused = true, FAIL((error), SPDLRR_INVALID, __VA_ARGS__))

/* Options' values, already checked, by long name. `otherwise` stands for one that was not given,
 * or that the command does not have. The option's word ("all", "auto") reads as a count of
 * SIZE_MAX and as a number of 0. */
bool option_given(const invocation *call, const char *name);
const char *option_text(const invocation *call, const char *name, const char *otherwise);
/* Of a count or a size, or the index of a choice. */
size_t option_count(const invocation *call, const char *name, size_t otherwise);
double option_number(const invocation *call, const char *name, double otherwise);

/* The name of the first of `options` that the call has, or NULL. */
const char *option_first_given(const invocation *call, const option *options);
/* Wrong usage if the call has one of `options`. `reason` follows its name in the message. */
spdlrr_status invocation_refuse(invocation *call, const option *options, const char *reason,
                                spdlrr_error *error);

/* What OPTION_OUTPUT checks, for a path that the command derives: its folder exists, and it is
 * none of the call's inputs. */
spdlrr_status invocation_check_output(const invocation *call, const char *path,
                                      spdlrr_error *error);

/* The command's option number `index`, those that all commands take last; NULL past the end. */
const option *command_option(const command *entry, size_t index);

/* Fills `call`, whose command is set, from the words after the command's name. It stops checking
 * at --help. invocation_clear releases it whether or not this succeeds. */
spdlrr_status invocation_parse(invocation *call, int count, const char **words,
                               spdlrr_error *error);
void invocation_clear(invocation *call);

#endif
