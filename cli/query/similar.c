#include "workers/similar.h"

#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/query/commands.h"
#include "cli/query/stores.h"
#include "ingest/files/input.h"
#include "workers/answers.h"
#include "workers/recipe.h"

static spdlrr_status describe_query(invocation *call, const frame *picture, cargo *point,
                                    spdlrr_error *error) {
    session_settings session = stores_session(call);
    json_auto_t *header = json_pack("{ss}", "op", "status");
    json_auto_t *status = json_object();
    TRY(session_request(call->arguments[0], &session, &(message){.header = header}, status, error));
    store_settings settings = settings_defaults();
    TRY(settings_apply(&settings, json_object_get(status, "settings"), error));
    if (!settings_are_settled(&settings))
        return FAIL(error, SPDLRR_INVALID,
                    "the points of %s are not from images; give an id or a matrix",
                    call->arguments[0]);
    descriptor_settings recipe;
    AUTO(describer) describer *scratch = NULL;
    TRY(recipe_from_settings(&settings, &recipe, error));
    TRY(describer_new(pool_isa(call->threads), &scratch, error));
    if (descriptor_count(&recipe, picture) > 1)
        return FAIL(error, SPDLRR_INVALID,
                    "the store's points are blocks of %zux%zu pixels: crop %s to one", recipe.block,
                    recipe.block, call->arguments[1]);
    point->dimension = descriptor_dimension(recipe.kind);
    return recipe_describe(scratch, &recipe, picture, 1, &point->matrices, &point->count, error);
}

/* The first frame or matrix of the file that is the call's second argument. */
static spdlrr_status read_query(invocation *call, cargo *point, spdlrr_error *error) {
    AUTO(input_list) input_list *list = NULL;
    AUTO(input) input *reader = NULL;
    input_batch batch;
    TRY(input_list_new((const char *const *)&call->arguments[1], 1, &(input_settings){0}, &list,
                       error));
    TRY(input_open(list, 0, &reader, error));
    TRY(input_read(reader, &batch, error));
    if (batch.count == 0)
        return FAIL(error, SPDLRR_INVALID, "%s holds no image or matrix", call->arguments[1]);
    if (batch.picture)
        return describe_query(call, batch.picture, point, error);
    size_t d = point->dimension = input_about(reader).dimension;
    point->matrices = array_copy(batch.matrices, d * d * sizeof(double));
    return point->matrices ? SPDLRR_OK : FAIL_MEMORY(error);
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    selection among;
    TRY(stores_selection(call, &among, error));
    json_auto_t *header =
        json_pack("{ss sI}", "op", "similar", "k", (json_int_t)option_count(call, "count", 10));
    selection_to_json(&among, header);
    size_t id;
    AUTO_CARGO cargo point = {0};
    if (parse_count(call->arguments[1], &id)) {
        json_object_set_new(header, "id", json_integer((json_int_t)id));
    } else {
        TRY(read_query(call, &point, error));
        json_object_update_new(header,
                               json_pack("{ss s[II]}", "dtype", "float64", "shape",
                                         (json_int_t)point.dimension, (json_int_t)point.dimension));
    }
    message request = {header, point.matrices, point.dimension * point.dimension * sizeof(double)};
    TRY(stores_request(call, &request, error));
    if (json_array_size(json_object_get(call->result, "matches")) == 0)
        notice("no other point matches; 'spdlrr get' shows a point's source and time");
    return SPDLRR_OK;
}

static void print(const json_t *result) {
    result_print_table(json_object_get(result, "matches"));
}

static const option options[] = {
    {"count", OPTION_COUNT, "N", .help = "how many points to list (default: 10)", .letter = 'k',
     .least = 1, .most = SIMILAR_MAX_COUNT},
    {0},
};

const command similar_command = {
    .name = "similar",
    .summary = "find the points that are most like a point or an image",
    .usage = "STORE|ENDPOINT ID|IMAGE",
    .details = "Searches the whole history by the distance between codes under the current model. "
               "In place of an image, a file with one matrix will do.",
    .example = "spdlrr similar clip.db 120 -k 5\nspdlrr similar clip.db still.jpg",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = {options, selection_options, connection_options},
    .run = run,
    .print = print,
};
