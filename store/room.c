/* Deleting takes room too, for the write-ahead log. So points and codes leave a reserve free, and
 * against other programs a server also holds a ballast of that size, which it can give up. */
#include "store/room.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "store/database.h"

static const uint64_t RESERVE = 16 << 20;
static const uint64_t SMALL_DISK_SHARE = 8;
static const uint64_t LOG_INDEX_BYTES = 1 << 15;

typedef struct disk {
    uint64_t free, reserve;
} disk;

/* All zeros for a file system that does not tell. */
static disk measure_disk(const store *self) {
    struct statvfs about;
    if (statvfs(self->path, &about) != 0)
        return (disk){0};
    return (disk){(uint64_t)about.f_bavail * about.f_frsize,
                  MIN(RESERVE, (uint64_t)about.f_blocks * about.f_frsize / SMALL_DISK_SHARE)};
}

uint64_t store_free_space(const store *self) {
    return measure_disk(self).free;
}

bool room_is_exhausted(const store *self) {
    disk room = measure_disk(self);
    return room.reserve > 0 && room.free < LOG_INDEX_BYTES;
}

static void take_ballast(store *self, disk room) {
    if (self->wants_ballast && !self->has_ballast && room.free > 3 * room.reserve) {
        claim_set_ballast(self->writing, room.reserve);
        self->has_ballast = true;
    }
}

void store_hold_ballast(store *self) {
    TURN(self);
    self->wants_ballast = true;
    take_ballast(self, measure_disk(self));
}

spdlrr_status room_check(store *self, spdlrr_error *error) {
    disk room = measure_disk(self);
    int64_t pages = 0, page_size = 0;
    struct stat file;
    TRY(FETCH(self, &pages, error, "PRAGMA page_count"));
    TRY(FETCH(self, &page_size, error, "PRAGMA page_size"));
    /* New pages are in the log at first, and need room again in the file. */
    int64_t growth = stat(self->path, &file) == 0 ? pages * page_size - file.st_size : 0;
    if (growth > 0 && room.reserve > 0 && room.free < (uint64_t)growth + room.reserve)
        return database_check(self, SQLITE_FULL, error);
    take_ballast(self, room);
    return SPDLRR_OK;
}

void room_recycle_log(store *self) {
    TURN(self);
    sqlite3_wal_checkpoint_v2(self->connection, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

spdlrr_status room_pace(store *self, spdlrr_status outcome, deletion_pace *pace) {
    if (outcome == SPDLRR_IO && pace->failed)
        pace->rows /= 2;
    pace->failed = outcome == SPDLRR_IO;
    if (!pace->failed || pace->rows == 0)
        return outcome;
    TURN(self);
    if (self->has_ballast)
        claim_set_ballast(self->writing, 0);
    self->has_ballast = false;
    room_recycle_log(self);
    return SPDLRR_OK;
}
