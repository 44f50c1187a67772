/* What a store remembers about how its points are made and solved. */
#ifndef STORE_SETTINGS_H
#define STORE_SETTINGS_H

#include <jansson.h>

#include "store/store.h"

enum {
    SETTING_NAME_SIZE = 16,
    SETTING_ALL = -1, /* for `dictionary` and `gram_cache`: no limit */
};

typedef struct store_settings {
    /* Fixed by the first points. */
    int64_t dimension;                  /* 0 until then */
    char descriptor[SETTING_NAME_SIZE]; /* empty unless the points come from images */
    int64_t block;                      /* 0: a point per frame */
    int64_t uncentred;
    int64_t area; /* the pixels that whole frames are scaled to */
    /* Free to change. */
    int64_t dictionary;                   /* 0: the default for the dimension */
    char keep[SETTING_NAME_SIZE];         /* spread, recent or mixed; empty: default_keep */
    char default_keep[SETTING_NAME_SIZE]; /* that of the last run or serve */
    double lambda;                        /* 0: follow the data's scale */
    double tolerance;
    int64_t gram_cache, log_cache, thumbnails; /* budgets in bytes */
} store_settings;

spdlrr_status store_get_settings(store *self, store_settings *settings, spdlrr_error *error);

/* Applies `changes`, an object with some of the fields above. One that contradicts the points
 * already stored is SPDLRR_INVALID, and then nothing changes. */
spdlrr_status store_configure(store *self, const json_t *changes, spdlrr_error *error);

/* Applies those of `proposal` that say how frames become points, unless that is settled already,
 * so that the first frame decides. `settings` gets what holds. */
spdlrr_status store_settle(store *self, const store_settings *proposal, store_settings *settings,
                           spdlrr_error *error);

/* Whether it is decided how frames become points. */
bool settings_are_settled(const store_settings *settings);

store_settings settings_defaults(void);
json_t *settings_to_json(const store_settings *settings);
/* Checks and sets the fields that `changes` (may be NULL) has. */
spdlrr_status settings_apply(store_settings *settings, const json_t *changes, spdlrr_error *error);

#endif
