#include <math.h>
#include <stdio.h>

#include "cli/core/result.h"
#include "cli/stream/commands.h"
#include "cli/stream/shared.h"
#include "workers/subscriber.h"

static json_t *float_list(const float *numbers, size_t count) {
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(list, result_number(numbers[k]));
    return list;
}

static void print_line(const json_t *line) {
    AUTO_FREE char *text = json_dumps(line, 0);
    if (text)
        puts(text);
}

static json_t *entry(const json_t *header, const char *list, size_t index) {
    return json_array_get(json_object_get(header, list), index);
}

/* The server sends the points that are ready together; here each gets its own line. */
static size_t print_codes(const reply *received, size_t limit) {
    const json_t *header = received->header;
    size_t count = size_min(json_array_size(json_object_get(header, "ids")), limit);
    size_t rank = (size_t)json_integer_value(entry(header, "shape", 1));
    for (size_t k = 0; k < count; k++) {
        json_auto_t *line =
            json_pack("{ss sO* sO* sO* sO* sO* sO* sO* sO* sO* so}", "type", "code", "id",
                      entry(header, "ids", k), "epoch", json_object_get(header, "epoch"), "source",
                      entry(header, "sources", k), "frame", entry(header, "frames", k), "time",
                      entry(header, "times", k), "score", entry(header, "scores", k), "label",
                      entry(header, "labels", k), "cluster", entry(header, "clusters", k),
                      "missed_ids", k ? NULL : json_object_get(header, "missed_ids"), "code",
                      float_list((const float *)received->payload + k * rank, rank));
        print_line(line);
    }
    return count;
}

static size_t print_model(const reply *received, bool with_factors) {
    json_t *header = received->header;
    size_t atoms = (size_t)json_integer_value(entry(header, "shape", 1));
    size_t rank = (size_t)json_integer_value(entry(header, "shape", 2));
    const float *row = received->payload;
    for (size_t factor = 0;
         factor < 2 && with_factors && received->size == 2 * atoms * rank * sizeof *row; factor++) {
        json_t *rows = json_array();
        for (size_t k = 0; k < atoms; k++, row += rank)
            json_array_append_new(rows, float_list(row, rank));
        json_object_set_new(header, factor == 0 ? "a" : "b", rows);
    }
    json_object_del(header, "dtype");
    json_object_del(header, "shape");
    if (!with_factors)
        json_object_del(header, "atom_ids");
    print_line(header);
    return 1;
}

static spdlrr_status follow(invocation *call, spdlrr_error *error) {
    link_settings link = shared_patient_link(call);
    AUTO(subscriber) subscriber *news = NULL;
    TRY(subscriber_open(call->arguments[0], &link, &news, error));
    for (size_t left = option_count(call, "count", SIZE_MAX); left > 0 && !ferror(stdout);) {
        AUTO_REPLY reply received = {0};
        TRY(subscriber_next(news, INFINITY, &received, error));
        left -= json_object_get(received.header, "ids")
                    ? print_codes(&received, left)
                    : print_model(&received, option_given(call, "factors"));
        fflush(stdout);
    }
    return SPDLRR_OK;
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    spdlrr_status status = follow(call, error);
    return status == SPDLRR_CANCELLED ? SPDLRR_OK : status;
}

static const option options[] = {
    {"factors", OPTION_FLAG, .help = "also print each epoch's atoms and its factors A and B"},
    {"count", OPTION_COUNT, "N", .help = "stop after N lines", .letter = 'n'},
    {0},
};

const command watch_command = {
    .name = "watch",
    .summary = "print each code and epoch that a server publishes, as a line of JSON",
    .usage = "ENDPOINT|STORE",
    .details =
        "Starts with a snapshot of the current model. If it falls behind, the server drops "
        "messages; the next line then tells of missed_ids or missed_epochs, and a new snapshot "
        "follows where one is needed.",
    .example = "spdlrr watch cameras.db\nspdlrr watch cameras.db | jq 'select(.score > 2)'",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {options, connection_options},
    .run = run,
    .streams = true,
};
