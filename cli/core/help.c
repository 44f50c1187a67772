#include "cli/core/help.h"

#include <string.h>

enum {
    PAGE_WIDTH = 80,
    HELP_COLUMN = 26,
};

static const char purpose[] =
    "low-rank representation of covariance descriptors on the SPD manifold";

/* Prints a paragraph whose first word goes at `column`, and whose later lines start there. */
static void print_wrapped(const char *text, int column) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int at = column;
    for (size_t k = 0; words[k]; k++) {
        if (k > 0 && at + 1 + (int)strlen(words[k]) > PAGE_WIDTH)
            at = printf("\n%*s", column, "") - 1;
        else if (k > 0)
            at += printf(" ");
        at += printf("%s", words[k]);
    }
    putchar('\n');
}

/* "-o, --output FILE", for g_free(). */
static char *option_synopsis(const option *row) {
    GString *text = g_string_new(NULL);
    if (row->letter)
        g_string_append_printf(text, "-%c, ", row->letter);
    g_string_append_printf(text, "--%s", row->name);
    if (row->kind != OPTION_FLAG)
        g_string_append_printf(text, " %s", row->value);
    if (row->word)
        g_string_append_printf(text, "|%s", row->word);
    return g_string_free(text, false);
}

static GStrv lines_of(const char *text) {
    return g_strsplit(text ? text : "", "\n", -1);
}

void help_overview(FILE *out, const command *const *commands) {
    fprintf(out, "spdlrr: %s\n\nUsage: spdlrr COMMAND [ARGUMENT...]\n\nCommands:\n", purpose);
    for (; *commands; commands++)
        fprintf(out, "  %-10s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nStart with:  spdlrr run video.mp4 --store video.db\n"
          "'spdlrr COMMAND --help' has a command's options and an example.\n",
          out);
}

void help_command(const command *entry) {
    printf("spdlrr %s: %s\n\nUsage: spdlrr %s %s\n", entry->name, entry->summary, entry->name,
           entry->usage);
    g_auto(GStrv) paragraphs = lines_of(entry->details);
    for (size_t k = 0; paragraphs[k]; k++) {
        if (*paragraphs[k]) {
            putchar('\n');
            print_wrapped(paragraphs[k], 0);
        }
    }
    puts("\nOptions:");
    const option *row;
    for (size_t k = 0; (row = command_option(entry, k)); k++) {
        g_autofree char *synopsis = option_synopsis(row);
        int at = printf("  %s", synopsis);
        if (at + 2 > HELP_COLUMN)
            at = printf("\n") - 1;
        printf("%*s", HELP_COLUMN - at, "");
        print_wrapped(row->help, HELP_COLUMN);
    }
    puts("\nExample:");
    g_auto(GStrv) examples = lines_of(entry->example);
    for (size_t k = 0; examples[k]; k++)
        printf("  %s\n", examples[k]);
}

/* A line of text for roff, after the requests in `before`. */
static void print_roff(const char *before, const char *line) {
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "\\", "\\e", 0);
    g_string_replace(text, "-", "\\-", 0);
    g_string_replace(text, "'", "\\(aq", 0);
    printf("%s\\&%s\n", before, text->str);
}

static void print_man_section(const command *entry) {
    printf(".SS spdlrr %s\n", entry->name);
    print_roff("", entry->usage);
    print_roff(".PP\n", entry->summary);
    g_auto(GStrv) paragraphs = lines_of(entry->details);
    for (size_t k = 0; paragraphs[k]; k++)
        if (*paragraphs[k])
            print_roff(".PP\n", paragraphs[k]);
    const option *row;
    for (size_t k = 0; (row = command_option(entry, k)); k++) {
        g_autofree char *synopsis = option_synopsis(row);
        print_roff(".TP\n.B ", synopsis);
        print_roff("", row->help);
    }
    puts(".PP\n.EX");
    g_auto(GStrv) examples = lines_of(entry->example);
    for (size_t k = 0; examples[k]; k++)
        print_roff("", examples[k]);
    puts(".EE");
}

void help_man_page(const command *const *commands) {
    printf(".TH SPDLRR 1 \"\" \"spdlrr %s\"\n.SH NAME\nspdlrr \\- %s\n", SPDLRR_VERSION, purpose);
    puts(".SH SYNOPSIS\n.B spdlrr\nCOMMAND [ARGUMENT...]\n.SH COMMANDS");
    for (; *commands; commands++)
        print_man_section(*commands);
    puts(".SH EXIT STATUS\n0 when done, 1 on a failure, 2 on wrong usage.\n"
         "Results go to stdout, progress and errors to stderr.");
}

/* The cases of the completion function for one command, matched against "command previous word". */
static void print_completion_cases(const command *entry) {
    g_autoptr(GString) names = g_string_new(NULL);
    const option *row;
    for (size_t k = 0; (row = command_option(entry, k)); k++) {
        g_string_append_printf(names, " --%s", row->name);
        if (row->kind != OPTION_CHOICE && !row->word)
            continue;
        g_autofree char *words =
            g_strdelimit(g_strdup(row->word ? row->word : row->value), "|", ' ');
        printf("    '%s --%s '*) words='%s' ;;\n", entry->name, row->name, words);
    }
    printf("    '%s '*' -'*) words='%s' ;;\n", entry->name, names->str + 1);
}

void help_completion(const command *const *commands) {
    puts("_spdlrr() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
         "  case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word\" in");
    g_autoptr(GString) names = g_string_new("help");
    for (; *commands; commands++) {
        g_string_append_printf(names, " %s", (*commands)->name);
        print_completion_cases(*commands);
    }
    printf("  esac\n"
           "  [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]] && words='%s'\n"
           "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
           "}\n"
           "complete -o default -F _spdlrr spdlrr\n",
           names->str);
}
