/* What a server's threads share. Each thread has a file of its own. */
#ifndef WORKERS_SERVER_STATE_H
#define WORKERS_SERVER_STATE_H

#include "workers/access.h"
#include "workers/answers.h"
#include "workers/mailbox.h"
#include "workers/preparer.h"
#include "workers/server.h"
#include "workers/wire.h"

/* From the start of server_stop, in seconds. */
#define STOP_WORK_AFTER 0.6
#define STOP_SAVING_AFTER 1.2

/* A request, from its arrival to its reply. One thread at a time has it. */
typedef struct job {
    letter link;
    void *socket;
    bool trusted; /* it came through the private socket */
    parts frames;
    size_t envelope; /* the frames that lead the reply back */
    size_t bytes;    /* that it counts for in the queue */
    message request;
    const char *op;

    point_batch batch;
    GStringChunk *texts;
    bool prepared;

    json_t *reply;
    void *attachment; /* the reply's payload */
    size_t attachment_size;
} job;

/* Jobs with points, in order of arrival. Ingest workers prepare them in any order, and the writer
 * takes them from the head, so ids follow arrival. */
typedef struct intake {
    pthread_mutex_t lock;
    pthread_cond_t claimable, writable;
    job *first, *last, *unclaimed;
    size_t prepared_bytes;
    bool closed;
    thumbnail_clock thumbnails;
} intake;

/* A rate that forgets the past within seconds. */
typedef struct meter {
    double level, time;
} meter;

/* An epoch on its way to the publisher. */
typedef struct epoch_letter {
    letter link;
    epoch_model epoch;
} epoch_letter;

typedef enum stage {
    STAGE_INTAKE,
    STAGE_QUERIES,
    STAGE_SOLVER,
    STAGE_PUBLISHER,
    STAGE_FRONT,
    STAGE_COUNT,
} stage;

typedef struct worker {
    struct server *owner;
    stage stage;
    pthread_t thread;
    preparer *tools; /* of an ingest worker */
} worker;

enum {
    SERVER_MAX_INGEST_WORKERS = 32,
};

struct server {
    server_settings settings;
    access_rule rule;
    store *target;
    learner *solver; /* the solver thread's alone */
    double started;

    void *context, *gate, *private_socket, *public_socket, *publisher;
    char *stem, *ingest_endpoint, *publish_endpoint;

    intake lane;
    mailbox replies, queries, orders, epochs;
    worker workers[SERVER_MAX_INGEST_WORKERS + STAGE_COUNT];
    size_t worker_count;

    _Atomic double stop_time;       /* 0 until server_stop */
    atomic_bool listening;          /* the front may still hand out jobs */
    atomic_bool ended[STAGE_COUNT]; /* nothing more will be sent to that stage */
    atomic_size_t queued_bytes;
    atomic_int_least64_t stored, covered, coded; /* the ids that each stage has passed */
    atomic_bool labellers_changed;

    pthread_mutex_t lock; /* guards the rest */
    epoch_model current;
    meter point_rate, code_rate, epoch_rate;
    spdlrr_error problem; /* why the solver cannot go on; empty if it can */
};

/* The threads. Each takes its worker. */
void *front_run(void *argument);
void *ingest_run(void *argument);
void *writer_run(void *argument);
void *queries_run(void *argument);
void *solver_run(void *argument);
void *publisher_run(void *argument);

void intake_add(intake *lane, job *added);
void intake_close(intake *lane);

/* Whether an op is for the solver's thread, or for that of the queries. */
bool solver_handles(const char *op);

/* Sends the job back with its reply, or with the error. */
void job_finish(server *self, job *done, spdlrr_status status, const spdlrr_error *error);
/* Refuses what only the server's own user may ask. */
spdlrr_status job_check_trust(const job *asked, spdlrr_error *error);

/* The current model, retained. */
epoch_model server_current(server *self);
/* Hands the current model to the publisher. */
void server_post_epoch(server *self);
/* Whether server_stop began more than `seconds` ago. */
bool server_stopping(const server *self, double seconds);

void meter_add(server *self, meter *rate, size_t count);
double meter_read(server *self, const meter *rate);

/* The header and payload (for free()) of an epoch or a snapshot. */
spdlrr_status epoch_encode(const epoch_model *epoch, const char *type, json_t *header,
                           void **payload, size_t *size, spdlrr_error *error);

#endif
