#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "workers/feeder_state.h"

typedef struct stills {
    feeder *owner;
    size_t first;
} stills;

/* Anything amiss is left for feeder_read_input, which then tells of it in the order of the inputs.
 */
static spdlrr_status describe_still(void *job, size_t item, size_t worker, spdlrr_error *error) {
    feeder *self = ((stills *)job)->owner;
    size_t index = ((stills *)job)->first + item;
    AUTO(input) input *reader = NULL;
    input_batch batch;
    if (input_open(self->inputs, index, &reader, error) != SPDLRR_OK ||
        !input_about(reader).still || input_read(reader, &batch, error) != SPDLRR_OK ||
        batch.count == 0)
        return SPDLRR_OK;
    described *points = &self->round[item];
    *points = (described){.time = batch.seconds, .label = g_strdup(batch.labels[0])};
    points->whole =
        feeder_describe(self, index, worker, batch.picture, true, points, error) == SPDLRR_OK &&
        input_read(reader, &batch, error) == SPDLRR_OK && batch.count == 0 &&
        !input_warning(reader);
    return SPDLRR_OK;
}

static bool looks_still(const feeder *self, size_t index) {
    static const char *const ENDINGS[] = {".jpg",  ".jpeg", ".png", ".bmp", ".tif",
                                          ".tiff", ".webp", ".pgm", ".ppm", NULL};
    const char *dot = strrchr(input_list_name(self->inputs, index), '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot : "", -1);
    return g_strv_contains(ENDINGS, ending) && !input_list_is_live(self->inputs, index) &&
           !self->complete[index - self->first];
}

/* Decodes and describes `count` image files side by side. `done` gets the number that were sent. */
static spdlrr_status feed_stills(feeder *self, size_t first, size_t count, size_t *done,
                                 spdlrr_error *error) {
    spdlrr_status status =
        pool_run(self->settings->threads, count, describe_still, &(stills){self, first}, error);
    spdlrr_status sent = SPDLRR_OK;
    for (*done = 0; *done < count && self->round[*done].whole && sent == SPDLRR_OK; ++*done) {
        parcel *out = &self->parcels[first + *done - self->first];
        sent = feeder_add_frame(self, out, &self->round[*done], error);
        if (sent == SPDLRR_OK)
            sent = parcel_finish(out, 0, error);
    }
    for (size_t k = 0; k < count; k++)
        described_clear(&self->round[k]);
    observer_progress(&self->settings->observer, "images", first + *done,
                      input_list_size(self->inputs));
    return sent != SPDLRR_OK ? sent : status;
}

/* The same file is another input under another source or another --every. */
static spdlrr_status name_input(feeder *self, size_t index, parcel *out, spdlrr_error *error) {
    const feed_settings *settings = self->settings;
    *out =
        (parcel){self->server, .source = settings->source ? settings->source
                                                          : input_list_source(self->inputs, index)};
    if (settings->again || input_list_is_live(self->inputs, index))
        return SPDLRR_OK;
    uint8_t content_hash[INPUT_HASH_SIZE];
    TRY(input_list_hash(self->inputs, index, content_hash, error));
    const char *source = settings->source ? settings->source : "";
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        content_hash, sizeof content_hash,
        XXH3_64bits_withSeed(source, strlen(source), size_max(settings->every, 1)));
    g_snprintf(out->hash, sizeof out->hash, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
               (uint64_t)hash.low64);
    return SPDLRR_OK;
}

static spdlrr_status look_up_inputs(feeder *self, size_t count, spdlrr_error *error) {
    json_auto_t *hashes = json_array();
    for (size_t k = 0; k < count; k++) {
        TRY(name_input(self, self->first + k, &self->parcels[k], error));
        json_array_append_new(hashes, json_string(self->parcels[k].hash));
    }
    json_auto_t *header = json_pack("{ss sO}", "op", "resume", "hashes", hashes);
    AUTO_REPLY reply answer = {0};
    TRY(client_request(self->server, &(message){.header = header}, INFINITY, &answer, error));
    for (size_t k = 0; k < count; k++) {
        const json_t *known = json_array_get(json_object_get(answer.header, "inputs"), k);
        self->parcels[k].stored = json_integer_value(json_object_get(known, "points"));
        self->complete[k] = json_is_true(json_object_get(known, "complete"));
        self->skipped += (size_t)self->parcels[k].stored;
    }
    return SPDLRR_OK;
}

static spdlrr_status feed_group(feeder *self, size_t end, spdlrr_error *error) {
    TRY(look_up_inputs(self, end - self->first, error));
    for (size_t index = self->first; index < end;) {
        size_t count = 0, done = 0;
        while (self->recipe.kind && count < feeder_round_length(self) && index + count < end &&
               looks_still(self, index + count))
            count++;
        if (count > 0)
            TRY(feed_stills(self, index, count, &done, error));
        index += done;
        if (count > 0 && done == count)
            continue;
        if (!self->complete[index - self->first])
            TRY(feeder_read_input(self, index, error));
        index++;
    }
    return SPDLRR_OK;
}

spdlrr_status feed_inputs(client *server, input_list *inputs, const feed_settings *settings,
                          size_t *skipped, spdlrr_error *error) {
    g_autofree feeder *self = g_new0(feeder, 1);
    *self = (feeder){server, inputs, settings,
                     .round_size = FRAMES_PER_THREAD * pool_size(settings->threads)};
    g_autofree described *round = self->round = g_new0(described, self->round_size);
    spdlrr_status status = SPDLRR_OK;
    for (size_t total = input_list_size(inputs); self->first < total && status == SPDLRR_OK;
         self->first += INPUTS_PER_LOOKUP)
        status = feed_group(self, size_min(self->first + INPUTS_PER_LOOKUP, total), error);
    for (size_t k = 0; k < INPUTS_PER_LOOKUP; k++) {
        (void)parcel_send(&self->parcels[k], NULL);
        parcel_clear(&self->parcels[k]);
    }
    for (size_t k = 0; k < POOL_MAX_THREADS; k++)
        g_clear_pointer(&self->scratch[k], describer_free);
    *skipped = self->skipped;
    spdlrr_status flushed = client_flush(server, status == SPDLRR_OK ? error : NULL);
    return status == SPDLRR_OK ? flushed : status;
}
