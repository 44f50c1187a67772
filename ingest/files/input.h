/* The one way to open any input: arrays of matrices or of signals (.npy, .npz, .mat, CSV), videos,
 * images, folders of these, cameras, streams and standard input ("-").
 *
 *     input_list_new(names, count, &settings, &list, error);
 *     for each k below input_list_size(list):
 *         input_open(list, k, &reader, error);
 *         until batch.count is 0:  input_read(reader, &batch, error);
 *
 * Messages begin with the input's name. */
#ifndef INGEST_FILES_INPUT_H
#define INGEST_FILES_INPUT_H

#include "ingest/files/settings.h"
#include "ingest/vision/frame.h"

enum {
    INPUT_HASH_SIZE = 16,
};

typedef struct input_list input_list;
typedef struct input input;

/* Puts each folder's files, at any depth and in natural order, in its place, and checks that all
 * files exist. A name given twice counts once. The settings' strings must outlive the list. */
spdlrr_status input_list_new(const char *const *names, size_t count, const input_settings *settings,
                             input_list **result, spdlrr_error *error);
void input_list_free(input_list *list);
AUTO_DEFINE(input_list, input_list_free)

size_t input_list_size(const input_list *list);
/* The name to open, and the name to show and to store: UTF-8, without any password. */
const char *input_list_name(const input_list *list, size_t index);
const char *input_list_source(const input_list *list, size_t index);
/* The label that the file's path gives its points, or NULL. */
const char *input_list_label(const input_list *list, size_t index);
/* Whether it is a camera, a stream or a pipe, which cannot be read twice and has no hash. */
bool input_list_is_live(const input_list *list, size_t index);
const input_settings *input_list_settings(const input_list *list);

/* Refuses a signal that has the channels of the list's first in another order. Any thread may. */
spdlrr_status input_list_check_channels(const input_list *list, column_names names,
                                        spdlrr_error *error);

/* What a file is known by: its content, and the settings that change what is read from it. Equal
 * files of one list, such as the frames of a still scene, get different hashes, if asked for in
 * order and once each. All zeros for a live input. */
spdlrr_status input_list_hash(input_list *list, size_t index, uint8_t hash[INPUT_HASH_SIZE],
                              spdlrr_error *error);

typedef struct input_info {
    size_t dimension; /* of its matrices; 0 if it gives frames */
    size_t count;     /* its matrices or, roughly, its frames; 0 if unknown */
    bool still;       /* a single image */
    double rate;      /* frames or windows per second; 0 if unknown */
    bool endless;     /* a camera, or a stream that announces no length */
} input_info;

/* Admitted matrices or one frame. All of it is the reader's until the next read; frame_retain
 * keeps the frame for longer. */
typedef struct input_batch {
    size_t count;              /* matrices, or 1 for a frame; 0 at the end */
    size_t index;              /* of the first one in its input; the others follow on */
    double seconds;            /* of the first one since the input began; NAN if it has no clock */
    frame *picture;            /* NULL for matrices */
    const double *matrices;    /* count x d x d */
    const bool *repaired;      /* count; NULL for a frame */
    const char *const *labels; /* count, each UTF-8 or NULL; never NULL itself */
} input_batch;

/* A file with a matrix that is refused fails here, before any of it is read, unless the settings
 * skip such matrices. Several threads may each open inputs of one list, which must outlive them. */
spdlrr_status input_open(const input_list *list, size_t index, input **result, spdlrr_error *error);
/* The same with `helpers` (may be NULL), and it is input_read that meets a refusal. That is
 * quicker, for a caller who keeps nothing of an input that fails. */
spdlrr_status input_open_unchecked(const input_list *list, size_t index, pool *helpers,
                                   input **result, spdlrr_error *error);
void input_close(input *reader);
AUTO_DEFINE(input, input_close)

input_info input_about(const input *reader);
spdlrr_status input_read(input *reader, input_batch *batch, spdlrr_error *error);

/* After the end: the matrices that were skipped, and NULL or a sentence for the user about those,
 * about labels that could not be read, or about a video that was cut short. */
size_t input_rejected(const input *reader);
const char *input_warning(const input *reader);

#endif
