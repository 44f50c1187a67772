#include <stdio.h>

#include "cli/core/result.h"
#include "cli/query/commands.h"
#include "cli/query/stores.h"

static double number(const json_t *result, const char *name) {
    return json_number_value(json_object_get(result, name));
}

static void print_text(const json_t *result, const char *title, const char *name) {
    const char *text = json_string_value(json_object_get(result, name));
    g_autofree char *safe = text ? text_printable(text) : NULL;
    if (safe)
        printf("%-9s %s\n", title, safe);
}

static void print_points(const json_t *result) {
    const char *descriptor = json_string_value(json_object_get(result, "descriptor"));
    g_autofree char *safe = text_printable(descriptor ? descriptor : "");
    double d = number(result, "dimension");
    printf("points    %.0f", number(result, "points"));
    if (d > 0)
        printf(" %s%s%.0fx%.0f matrices", safe, *safe ? " " : "", d, d);
    if (json_object_get(result, "added"))
        printf(", %.0f of them new", number(result, "added"));
    if (number(result, "repaired") > 0 || number(result, "rejected") > 0)
        printf("; %.0f repaired, %.0f rejected", number(result, "repaired"),
               number(result, "rejected"));
    putchar('\n');
}

static void print_model(const json_t *result) {
    if (number(result, "atoms") == 0) {
        puts("model     none yet");
        return;
    }
    printf("model     epoch %.0f: %.0f atoms, rank %.0f, lambda %.6g", number(result, "epoch"),
           number(result, "atoms"), number(result, "rank"), number(result, "lambda"));
    if (number(result, "model_age") >= 1)
        printf(", solved %.0f s ago", number(result, "model_age"));
    printf("\nsolve     objective %.8g, %s %.2g of the optimum after %.0f passes\n",
           number(result, "objective"),
           json_is_true(json_object_get(result, "converged")) ? "certified within"
                                                              : "NOT converged: only within",
           number(result, "gap"), number(result, "passes"));
    if (json_object_get(result, "logs_computed"))
        printf("computed  %.0f logarithms, %.0f entries of the Q_i, %.0f codes of other points\n",
               number(result, "logs_computed"), number(result, "grams_computed"),
               number(result, "points_coded"));
}

void status_print(const json_t *result) {
    bool serving = json_is_true(json_object_get(result, "serving"));
    print_points(result);
    print_model(result);
    g_autofree char *used = g_format_size((guint64)number(result, "store_bytes"));
    g_autofree char *left = g_format_size((guint64)number(result, "free_bytes"));
    printf("disk      %s used, %s free", used, left);
    if (json_is_number(json_object_get(result, "days_until_full")))
        printf(", full in %.1f days at this rate", number(result, "days_until_full"));
    putchar('\n');
    if (serving || number(result, "backlog") > 0)
        printf("backlog   %.0f points%s\n", number(result, "backlog"),
               serving ? "" : "; run 'spdlrr solve'");
    if (serving)
        printf("rates     %.1f points, %.1f codes and %.1f epochs a second\n",
               number(result, "points_per_second"), number(result, "codes_per_second"),
               number(result, "epochs_per_second"));
    print_text(result, "ingest", "ingest");
    print_text(result, "publish", "publish");
    print_text(result, "problem", "problem");
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    json_auto_t *header = json_pack("{ss}", "op", "status");
    return stores_request(call, &(message){.header = header}, error);
}

const command status_command = {
    .name = "status",
    .summary = "show a store's points, model and disk, and its server's backlog and rates",
    .usage = "STORE|ENDPOINT",
    .example = "spdlrr status clip.db --json",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {connection_options},
    .run = run,
    .print = status_print,
};
