#include "cli/query/stores.h"

#include <math.h>

#include "cli/core/interrupt.h"
#include "cli/core/progress.h"
#include "workers/answers.h"

/* Later than any place in a file, and earlier than any recording: 1973. */
static const double FIRST_DATE = 1e8;

const option selection_options[] = {
    {"source", OPTION_TEXT, "NAME", .help = "only the points of this file or producer"},
    {"since", OPTION_TEXT, "TIME",
     .help =
         "only points from this time on: seconds (90) or a time code (1:30) into a file; a date "
         "(2030-05-17, 2030-05-17T14:30) or a time ago (2h) for a live source"},
    {"until", OPTION_TEXT, "TIME", .help = "only points up to this time"},
    {0},
};

const option connection_options[] = {
    {"key", OPTION_PATH, "FILE",
     .help = "this client's secret key, for a server that asks for one"},
    {"server-key", OPTION_PATH, "FILE", .help = "that server's public key"},
    {"wait", OPTION_AGE, "AGE",
     .help = "how long to wait for the server (default: 3s at first; feed and watch then wait 1h "
             "for one that went away)"},
    {0},
};

/* [[HOURS:]MINUTES:]SECONDS */
static bool parse_time_code(const char *text, double *seconds) {
    g_auto(GStrv) fields = g_strsplit(text, ":", 3);
    *seconds = 0;
    for (char **field = fields; *field; field++) {
        char *end;
        *seconds = 60 * *seconds + g_ascii_strtod(*field, &end);
        if (end == *field || *end)
            return false;
    }
    return fields[0] && isfinite(*seconds);
}

/* ISO 8601, in local time unless it has a zone. The time of day, or its seconds, may be left out.
 */
static bool parse_date(const char *text, double *seconds) {
    static const char *const ENDINGS[] = {"", ":00", "T00:00:00"};
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    for (size_t k = 0; k < G_N_ELEMENTS(ENDINGS); k++) {
        g_autofree char *whole = g_strconcat(text, ENDINGS[k], NULL);
        g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(whole, local);
        if (moment) {
            *seconds =
                (double)g_date_time_to_unix(moment) + 1e-6 * g_date_time_get_microsecond(moment);
            return true;
        }
    }
    return false;
}

static spdlrr_status read_time(invocation *call, const char *name, double *moment,
                               spdlrr_error *error) {
    const char *text = option_text(call, name, NULL);
    double age;
    if (!text || parse_time_code(text, moment) || parse_date(text, moment))
        return SPDLRR_OK;
    if (!parse_age(text, &age))
        return USAGE(
            call, error,
            "--%s takes seconds (90), a time code (1:30), a date (2030-05-17T14:30) or a time "
            "ago (2h), not '%s'",
            name, text);
    *moment = 1e-6 * (double)g_get_real_time() - age;
    return SPDLRR_OK;
}

spdlrr_status stores_selection(invocation *call, selection *chosen, spdlrr_error *error) {
    *chosen = selection_all();
    chosen->source = option_text(call, "source", NULL);
    if (chosen->source && !g_utf8_validate(chosen->source, -1, NULL))
        return USAGE(call, error, "--source must be UTF-8 text");
    TRY(read_time(call, "since", &chosen->since, error));
    TRY(read_time(call, "until", &chosen->until, error));
    if (chosen->since > chosen->until)
        return USAGE(call, error, "--since is later than --until");
    /* Places in files are not dates of 1970, which forget would take for old. */
    if (isinf(chosen->since) && isfinite(chosen->until) && chosen->until > FIRST_DATE)
        chosen->since = FIRST_DATE;
    return SPDLRR_OK;
}

static spdlrr_status explain_no_match(store *source, const selection *chosen, spdlrr_error *error) {
    if (!chosen->source && isinf(chosen->since) && isinf(chosen->until))
        return FAIL(error, SPDLRR_INVALID, "%s has no points", store_path(source));
    if (chosen->source)
        TRY(store_check_source(source, chosen->source, error));
    return FAIL(
        error, SPDLRR_INVALID,
        "no point of %s matches; 'spdlrr get' shows a point's source, and its time: seconds "
        "into a file, or since 1970 for a live source",
        store_path(source));
}

spdlrr_status stores_read(invocation *call, store *source, bool with_matrices,
                          stored_points **result, spdlrr_error *error) {
    selection chosen;
    AUTO(stored_points) stored_points *points = NULL;
    TRY(stores_selection(call, &chosen, error));
    TRY(store_read(source, &chosen, SIZE_MAX, with_matrices, &points, error));
    if (points->count == 0)
        return explain_no_match(source, &chosen, error);
    *result = TAKE(points);
    return SPDLRR_OK;
}

static void append_id(void *ids, int64_t id) {
    g_array_append_val((GArray *)ids, id);
}

spdlrr_status stores_ids(invocation *call, store *source, GArray *ids, spdlrr_error *error) {
    selection chosen;
    TRY(stores_selection(call, &chosen, error));
    TRY(store_each_id(source, &chosen, append_id, ids, error));
    return ids->len > 0 ? SPDLRR_OK : explain_no_match(source, &chosen, error);
}

json_t *stores_describe(const stored_points *points, size_t index) {
    return point_to_json(points, index);
}

static void show_notice(void *listener, const char *sentence) {
    (void)listener;
    notice("%s", sentence);
}

static void show_progress(void *listener, const char *activity, size_t done, size_t total) {
    (void)listener;
    progress_show(activity, done, total);
}

static bool is_interrupted(void *listener) {
    (void)listener;
    return interrupt_raised();
}

session_settings stores_session(const invocation *call) {
    return (session_settings){
        .threads = call->threads,
        .memory = option_count(call, "memory", 0),
        .link.key = option_text(call, "key", NULL),
        .link.server_key = option_text(call, "server-key", NULL),
        .link.first_wait = option_number(call, "wait", 0),
        .link.observer = {show_notice, show_progress, progress_solve, is_interrupted, NULL},
    };
}

spdlrr_status stores_request(invocation *call, const message *request, spdlrr_error *error) {
    session_settings settings = stores_session(call);
    return session_request(call->arguments[0], &settings, request, call->result, error);
}

spdlrr_status stores_id(invocation *call, const char *text, int64_t *id, spdlrr_error *error) {
    size_t number;
    if (!parse_count(text, &number) || number > (size_t)1 << 62)
        return USAGE(call, error, "'%s' is not a point's id, which is a whole number from 0", text);
    *id = (int64_t)number;
    return SPDLRR_OK;
}
