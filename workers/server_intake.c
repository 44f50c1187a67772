/* The ingest workers, which turn requests into points, and the one writer, which commits all that
 * is ready in one transaction and only then acknowledges it. */
#include "workers/server_state.h"

enum {
    /* Blocks can be far larger than the image that they came from. */
    PREPARED_BYTES = 32 << 20,
    GROUP_JOBS = 1024,
    GROUP_POINTS = 4096,
};

static size_t prepared_bytes(const job *prepared) {
    const point_batch *batch = &prepared->batch;
    return 2 * batch->count * batch->dimension * batch->dimension * sizeof(double);
}

void intake_add(intake *lane, job *added) {
    pthread_mutex_lock(&lane->lock);
    if (lane->first)
        lane->last->link.next = &added->link;
    else
        lane->first = added;
    lane->last = added;
    if (!lane->unclaimed)
        lane->unclaimed = added;
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_signal(&lane->claimable);
}

void intake_close(intake *lane) {
    pthread_mutex_lock(&lane->lock);
    lane->closed = true;
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_broadcast(&lane->claimable);
    pthread_cond_signal(&lane->writable);
}

/* NULL once the lane is closed and all its jobs are claimed. */
static job *claim_job(intake *lane) {
    pthread_mutex_lock(&lane->lock);
    while (lane->unclaimed ? lane->prepared_bytes > PREPARED_BYTES : !lane->closed)
        pthread_cond_wait(&lane->claimable, &lane->lock);
    job *claimed = lane->unclaimed;
    if (claimed)
        lane->unclaimed = (job *)claimed->link.next;
    pthread_mutex_unlock(&lane->lock);
    return claimed;
}

void *ingest_run(void *argument) {
    worker *me = argument;
    server *self = me->owner;
    intake *lane = &self->lane;
    for (job *claimed; (claimed = claim_job(lane));) {
        point_batch *batch = &claimed->batch;
        claimed->texts = g_string_chunk_new(64);
        if (server_stopping(self, STOP_WORK_AFTER))
            batch->status =
                FAIL(&batch->error, SPDLRR_CANCELLED, "the server is stopping; send it again");
        if (batch->status == SPDLRR_OK)
            batch->status = preparer_batch(me->tools, self->target, &lane->thumbnails,
                                           &claimed->request, claimed->texts, batch, &batch->error);
        pthread_mutex_lock(&lane->lock);
        claimed->prepared = true;
        lane->prepared_bytes += prepared_bytes(claimed);
        pthread_mutex_unlock(&lane->lock);
        pthread_cond_signal(&lane->writable);
    }
    return NULL;
}

/* The prepared jobs at the head; none once the lane is closed and empty. */
static size_t take_group(intake *lane, job **group) {
    size_t count = 0;
    pthread_mutex_lock(&lane->lock);
    while (lane->first ? !lane->first->prepared : !lane->closed)
        pthread_cond_wait(&lane->writable, &lane->lock);
    bool was_full = lane->prepared_bytes > PREPARED_BYTES;
    for (size_t points = 0;
         lane->first && lane->first->prepared && count < GROUP_JOBS && points < GROUP_POINTS;) {
        job *taken = group[count++] = lane->first;
        lane->first = (job *)taken->link.next;
        lane->prepared_bytes -= prepared_bytes(taken);
        points += taken->batch.count;
    }
    pthread_mutex_unlock(&lane->lock);
    if (was_full)
        pthread_cond_broadcast(&lane->claimable);
    return count;
}

static void acknowledge(server *self, job *written) {
    point_batch *batch = &written->batch;
    if (batch->status == SPDLRR_OK) {
        json_t *ids = json_array();
        for (size_t k = 0; k < batch->count && batch->first_id >= 0; k++)
            json_array_append_new(ids, json_integer(batch->first_id + (json_int_t)k));
        json_object_set_new(written->reply, "ids", ids);
    }
    batch_clear(batch);
    g_string_chunk_free(written->texts);
    job_finish(self, written, batch->status, &batch->error);
}

void *writer_run(void *argument) {
    server *self = ((worker *)argument)->owner;
    job *group[GROUP_JOBS];
    point_batch *batches[GROUP_JOBS];
    for (size_t count; (count = take_group(&self->lane, group)) > 0;) {
        size_t added = 0;
        for (size_t k = 0; k < count; k++)
            batches[k] = &group[k]->batch;
        store_append(self->target, batches, count);
        for (size_t k = 0; k < count; k++) {
            const point_batch *batch = batches[k];
            if (batch->status != SPDLRR_OK || batch->known || batch->count == 0)
                continue;
            added += batch->count;
            self->stored = batch->first_id + (int64_t)batch->count;
        }
        if (added > 0 && !self->settings.embedded) {
            mailbox_ring(&self->epochs);
            mailbox_ring(&self->orders);
        }
        meter_add(self, &self->point_rate, added);
        for (size_t k = 0; k < count; k++)
            acknowledge(self, group[k]);
    }
    return NULL;
}
