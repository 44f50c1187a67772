/* All of a server's threads at once, which is what the thread sanitizer is run on. */
#include <pthread.h>

#include "ingest/vision/image.h"
#include "store/models.h"
#include "store/points.h"
#include "tests/support/check.h"
#include "tests/support/folder.h"
#include "tests/support/points.h"
#include "workers/feeder.h"
#include "workers/server.h"
#include "workers/session.h"
#include "workers/subscriber.h"

enum {
    D = 5,
    PRODUCERS = 3,
    MESSAGES = 30,
    BATCH = 4,
    TOTAL = PRODUCERS * MESSAGES * BATCH,
    SIDE = 24,
};

static const double PATIENCE = 120;

TestSuite(servers, .init = folder_enter, .fini = folder_leave, .timeout = 300);

static server *start(pool *threads, bool embedded) {
    json_auto_t *changes = json_pack("{si ss}", "dictionary", 32, "descriptor", "texture");
    server_settings settings = {"s.db", changes, threads, .embedded = embedded,
                                .flush_seconds = 0.01};
    server *running = NULL;
    CHECK_OK(server_start(&settings, &running, &failure));
    return running;
}

static client *connect_to(const char *target, void *context) {
    client *made = NULL;
    link_settings patient = {.first_wait = PATIENCE, .wait = PATIENCE, .context = context};
    CHECK_OK(client_open(target, &patient, &made, &failure));
    return made;
}

/* One number of the reply to `text`. */
static int64_t ask(client *link, const char *text, const char *field) {
    json_auto_t *header = json_loads(text, 0, NULL);
    AUTO_REPLY reply answer = {0};
    CHECK_OK(client_request(link, &(message){.header = header}, PATIENCE, &answer, &failure));
    return json_integer_value(json_object_get(answer.header, field));
}

typedef struct producer {
    client *link;
    int number;
    pthread_t thread;
    spdlrr_status status;
    spdlrr_error error;
} producer;

static void paint(uint64_t seed, uint8_t *pixels) {
    for (size_t k = 0; k < (size_t)SIDE * SIDE; k++)
        pixels[k] = (uint8_t)((seed + 3) * k * k / 7);
}

/* Batches of matrices, but for producer 0, which sends as many frames. */
static spdlrr_status send_all(producer *self) {
    AUTO_FREE double *matrices =
        points_random((uint64_t)self->number, D, (size_t)MESSAGES * BATCH, 3, 1);
    uint8_t pixels[SIDE * SIDE];
    for (int seq = 0; seq < (self->number ? MESSAGES : MESSAGES * BATCH); seq++) {
        json_auto_t *header =
            self->number ? json_pack("{ss s[iii]}", "dtype", "float64", "shape", BATCH, D, D)
                         : json_pack("{ss s[ii]}", "dtype", "uint8", "shape", SIDE, SIDE);
        json_object_update_new(header, json_pack("{si si}", "source", self->number, "seq", seq));
        message request = {header, pixels, sizeof pixels};
        if (self->number)
            request =
                (message){header, matrices + seq * BATCH * D * D, sizeof(double[BATCH][D][D])};
        else
            paint((uint64_t)seq, pixels);
        TRY(client_send(self->link, &request, &self->error));
        g_usleep(500);
    }
    return client_flush(self->link, &self->error);
}

static void *produce(void *self) {
    ((producer *)self)->status = send_all(self);
    return NULL;
}

static void start_producers(producer *all) {
    for (int k = 0; k < PRODUCERS; k++) {
        all[k] = (producer){connect_to("s.db", NULL), .number = k};
        cr_assert_eq(pthread_create(&all[k].thread, NULL, produce, &all[k]), 0);
    }
}

static void join_producers(producer *all) {
    for (int k = 0; k < PRODUCERS; k++) {
        pthread_join(all[k].thread, NULL);
        cr_assert_eq(all[k].status, SPDLRR_OK, "%s", all[k].error.message);
        cr_assert_eq(client_acknowledged(all[k].link), TOTAL / PRODUCERS);
        client_close(all[k].link);
    }
}

Test(servers, code_every_point_in_order_while_they_answer_queries) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    AUTO(server) server *running = start(threads, false);
    AUTO(client) client *asker = connect_to("s.db", NULL);
    AUTO(subscriber) subscriber *news = NULL;
    AUTO_FREE double *first = points_random(9, D, 1, 1, 1);
    json_auto_t *header = json_pack("{ss s[ii]}", "dtype", "float64", "shape", D, D);
    CHECK_OK(client_request(asker, &(message){header, first, sizeof(double[D][D])}, PATIENCE, NULL,
                            &failure));
    while (ask(asker, "{\"op\": \"status\"}", "backlog") > 0)
        g_usleep(1000);
    CHECK_OK(subscriber_open("s.db", &(link_settings){.first_wait = PATIENCE}, &news, &failure));
    producer all[PRODUCERS];
    for (int64_t next_id = 1, epoch = 0; next_id <= TOTAL;) {
        AUTO_REPLY reply received = {0};
        CHECK_OK(subscriber_next(news, PATIENCE, &received, &failure));
        if (epoch == 0)
            start_producers(all);
        int64_t now = json_integer_value(json_object_get(received.header, "epoch"));
        const json_t *ids = json_object_get(received.header, "ids");
        cr_assert(now >= MAX(epoch, 1) && (!ids || now == epoch));
        epoch = now;
        for (size_t k = 0; k < json_array_size(ids); k++)
            cr_assert_eq(json_integer_value(json_array_get(ids, k)), next_id++);
        if (ids)
            cr_assert_geq(ask(asker, "{\"op\": \"similar\", \"id\": 0}", "epoch"), epoch);
    }
    join_producers(all);
    cr_assert_eq(ask(asker, "{\"op\": \"forget\", \"source\": \"1\"}", "forgotten"),
                 TOTAL / PRODUCERS);
    cr_assert_eq(ask(asker, "{\"op\": \"solve\"}", "atoms"), 32);
}

Test(servers, restart_under_load_without_loss_or_duplicates) {
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(2, &threads, &failure));
    AUTO(server) server *running = start(threads, false);
    AUTO(client) client *asker = connect_to("s.db", NULL);
    producer all[PRODUCERS];
    start_producers(all);
    for (int64_t round = 1, epoch = 0; round <= 3; round++) {
        while (ask(asker, "{\"op\": \"status\"}", "points") < round * TOTAL / 5)
            g_usleep(200);
        int64_t now = ask(asker, "{\"op\": \"status\"}", "epoch");
        cr_assert_geq(now, epoch);
        epoch = now;
        server_stop(running);
        running = start(threads, false);
    }
    join_producers(all);
    cr_assert_eq(ask(asker, "{\"op\": \"solve\"}", "points"), TOTAL);
}

Test(servers, take_files_in_order_when_embedded) {
    enum {
        FILES = 50
    };
    for (size_t k = 0; k < FILES; k++) {
        uint8_t pixels[SIDE * SIDE];
        AUTO_FREE void *bytes = NULL;
        size_t size;
        g_autofree char *name = g_strdup_printf("images/%zu.png", k);
        paint(k, pixels);
        CHECK_OK(image_encode_png(pixels, SIDE, SIDE, 1, &bytes, &size, &failure));
        cr_assert(g_mkdir_with_parents("images", 0700) == 0 &&
                  g_file_set_contents_full(name, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                           0600, NULL));
    }
    AUTO(pool) pool *threads = NULL;
    CHECK_OK(pool_new(3, &threads, &failure));
    for (size_t round = 0, skipped; round < 2; round++) {
        AUTO(server) server *running = start(threads, true);
        AUTO(client)
        client *link = connect_to(server_ingest_endpoint(running), server_context(running));
        AUTO(input_list) input_list *inputs = NULL;
        CHECK_OK(
            input_list_new((const char *[]){"images"}, 1, &(input_settings){0}, &inputs, &failure));
        CHECK_OK(
            feed_inputs(link, inputs, &(feed_settings){.threads = threads}, &skipped, &failure));
        cr_assert_eq(skipped, round * FILES);
        cr_assert_eq(ask(link, "{\"op\": \"solve\"}", "logs_computed"), round ? 0 : 32 * 31);
        CHECK_FAILS(session_set_blob("s.db", STORE_CLASSIFIER, "x", 1, &failure), SPDLRR_BUSY,
                    "in use");
    }
    AUTO(store) store *source = NULL;
    AUTO(stored_points) stored_points *point = NULL;
    CHECK_OK(session_read("s.db", &source, &failure));
    CHECK_OK(store_read_one(source, 37, &point, &failure));
    cr_assert_str_eq(point->sources[0], "images/37.png");
}
