#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "ingest/files/content.h"
#include "ingest/files/input.h"
#include "ingest/files/natural.h"
#include "ingest/files/table.h"
#include "ingest/vision/video.h"

enum {
    MAX_FOLDER_DEPTH = 32,
};

#define PICTURE_EXTENSIONS                                                                         \
    " png jpg jpeg jfif bmp tif tiff pgm ppm pbm pnm webp gif jp2 exr avif heic mp4 m4v mov avi "  \
    "mkv webm mpg mpeg ts mts m2ts wmv flv ogv 3gp y4m mjpeg mjpg h264 h265 hevc "

typedef struct entry {
    char *name, *source, *label;
    bool live;
} entry;

typedef struct first_signal {
    GMutex lock;
    column_names names;
} first_signal;

struct input_list {
    input_settings settings;
    GArray *entries;
    GHashTable *names;  /* those listed, made absolute */
    GHashTable *hashes; /* those given out, to how often */
    first_signal *first;
};

static const entry *entry_at(const input_list *list, size_t index) {
    return &g_array_index(list->entries, entry, index);
}

static void entry_clear(void *item) {
    entry *file = item;
    g_free(file->name);
    g_free(file->source);
    g_free(file->label);
}

static void add_entry(input_list *list, const char *name, bool live) {
    if (!g_hash_table_add(list->names, g_canonicalize_filename(name, NULL)))
        return;
    g_autofree char *shown = g_str_equal(name, "-") ? g_strdup("stdin") : video_public_name(name);
    entry file = {g_strdup(name), g_utf8_make_valid(shown, -1), NULL, live};
    g_array_append_val(list->entries, file);
}

/* Collects the files below `folder` that are not hidden. `above` holds the folders on the way
 * there, which a link may lead back to. */
static spdlrr_status walk(const char *folder, struct stat *above, size_t depth, GPtrArray *files,
                          spdlrr_error *error) {
    for (size_t k = 0; k < depth; k++)
        if (above[k].st_dev == above[depth].st_dev && above[k].st_ino == above[depth].st_ino)
            return SPDLRR_OK;
    if (depth == MAX_FOLDER_DEPTH)
        return FAIL(error, SPDLRR_LIMIT, "%s lies more than %zu folders deep", folder, depth);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return FAIL(error, SPDLRR_IO, "%s: %s", folder, g_strerror(errno));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (*name != '.' && !g_str_equal(name, "__MACOSX"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, natural_compare);
    for (size_t k = 0; k < paths->len; k++) {
        struct stat *about = &above[depth + 1];
        bool found = stat(paths->pdata[k], about) == 0;
        if (found && S_ISDIR(about->st_mode))
            TRY(walk(paths->pdata[k], above, depth + 1, files, error));
        else if (!found || S_ISREG(about->st_mode))
            g_ptr_array_add(files, g_strdup(paths->pdata[k]));
    }
    return SPDLRR_OK;
}

typedef enum file_sort {
    SORT_OTHER,
    SORT_TEXT,
    SORT_TABLES,
    SORT_ARRAYS,
    SORT_PICTURES,
    SORT_COUNT,
} file_sort;

static file_sort sort_of(const char *whole_path) {
    g_autofree char *path = path_without_gz(whole_path);
    content_kind kind = content_kind_of_name(path);
    if (kind == CONTENT_OTHER)
        return path_has_extension(whole_path, PICTURE_EXTENSIONS) ? SORT_PICTURES : SORT_OTHER;
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    if (name_is_among(name, " label labels readme licence license "))
        return SORT_OTHER;
    if (kind != CONTENT_TABLE)
        return SORT_ARRAYS;
    return path_has_extension(path, " txt ") ? SORT_TEXT : SORT_TABLES;
}

/* A folder stands for one sort of file, so that the notes beside images and the plots beside arrays
 * are not taken for data. That sort must outnumber each other one twice over. */
static spdlrr_status choose_sort(const char *folder, const size_t *counts, file_sort *taken,
                                 spdlrr_error *error) {
    static const char *const names[] = {"", "", "tables", "files of arrays", "pictures"};
    *taken = SORT_TABLES;
    for (file_sort sort = SORT_ARRAYS; sort < SORT_COUNT; sort++)
        *taken = counts[sort] > counts[*taken] ? sort : *taken;
    for (file_sort sort = SORT_TABLES; sort < SORT_COUNT; sort++)
        if (sort != *taken && 2 * counts[sort] > counts[*taken])
            return FAIL(error, SPDLRR_INVALID,
                        "%s holds %s (%zu) and %s (%zu): name those to read, with a pattern",
                        folder, names[*taken], counts[*taken], names[sort], counts[sort]);
    *taken = counts[*taken] ? *taken : SORT_TEXT;
    if (counts[*taken] == 0)
        return FAIL(error, SPDLRR_INVALID, "%s holds no images, videos or arrays", folder);
    return SPDLRR_OK;
}

static spdlrr_status add_folder(input_list *list, const char *folder, const struct stat *about,
                                spdlrr_error *error) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    struct stat above[MAX_FOLDER_DEPTH + 1] = {*about};
    TRY(walk(folder, above, 0, files, error));
    size_t counts[SORT_COUNT] = {0};
    for (size_t k = 0; k < files->len; k++)
        counts[sort_of(files->pdata[k])]++;
    file_sort taken;
    TRY(choose_sort(folder, counts, &taken, error));
    for (size_t k = 0; k < files->len; k++)
        if (sort_of(files->pdata[k]) == taken)
            add_entry(list, files->pdata[k], false);
    return SPDLRR_OK;
}

static spdlrr_status add_name(input_list *list, const char *name, spdlrr_error *error) {
    struct stat about;
    if (video_is_live(name))
        add_entry(list, name, true);
    else if (stat(name, &about) != 0) {
        int cause = errno;
        g_autofree char *shown = video_public_name(name);
        return FAIL(error, SPDLRR_IO, "%s: %s", shown, g_strerror(cause));
    } else if (S_ISDIR(about.st_mode))
        return add_folder(list, name, &about, error);
    else
        add_entry(list, name, !S_ISREG(about.st_mode));
    return SPDLRR_OK;
}

static char *label_of(const char *name, label_origin origin) {
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *label = g_path_get_basename(origin == LABELS_FILE ? path : folder);
    char *dot = strrchr(label, '.');
    if (origin == LABELS_FILE && dot && dot != label)
        *dot = '\0';
    return g_utf8_make_valid(label, -1);
}

static void set_labels(input_list *list) {
    label_origin origin = list->settings.labels;
    entry *files = (entry *)list->entries->data;
    const char *first = NULL;
    bool differ = false;
    for (size_t k = 0; origin != LABELS_NONE && k < list->entries->len; k++) {
        if (files[k].live)
            continue;
        files[k].label = label_of(files[k].name, origin);
        first = first ? first : files[k].label;
        differ |= !g_str_equal(first, files[k].label);
    }
    for (size_t k = 0; origin == LABELS_AUTO && !differ && k < list->entries->len; k++)
        g_free(TAKE(files[k].label));
}

spdlrr_status input_list_new(const char *const *names, size_t count, const input_settings *settings,
                             input_list **result, spdlrr_error *error) {
    AUTO(input_list) input_list *list = NEW(input_list, 1, 1);
    if (!list)
        return FAIL_MEMORY(error);
    list->settings = *settings;
    list->first = g_new0(first_signal, 1);
    g_mutex_init(&list->first->lock);
    list->entries = g_array_new(false, false, sizeof(entry));
    g_array_set_clear_func(list->entries, entry_clear);
    list->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list->hashes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (size_t k = 0; k < count; k++)
        TRY(add_name(list, names[k], error));
    set_labels(list);
    *result = TAKE(list);
    return SPDLRR_OK;
}

void input_list_free(input_list *list) {
    g_array_unref(list->entries);
    g_hash_table_unref(list->names);
    g_hash_table_unref(list->hashes);
    g_mutex_clear(&list->first->lock);
    g_free(list->first);
    free(list);
}

size_t input_list_size(const input_list *list) {
    return list->entries->len;
}

const char *input_list_name(const input_list *list, size_t index) {
    return entry_at(list, index)->name;
}

const char *input_list_source(const input_list *list, size_t index) {
    return entry_at(list, index)->source;
}

const char *input_list_label(const input_list *list, size_t index) {
    return entry_at(list, index)->label;
}

bool input_list_is_live(const input_list *list, size_t index) {
    return entry_at(list, index)->live;
}

const input_settings *input_list_settings(const input_list *list) {
    return &list->settings;
}

spdlrr_status input_list_check_channels(const input_list *list, column_names names,
                                        spdlrr_error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&list->first->lock);
    (void)locked;
    column_names *first = &list->first->names;
    if (first->set == 0)
        *first = names;
    if (names.set == first->set && names.order != first->order)
        return FAIL(error, SPDLRR_INVALID,
                    "its channels are in another order than those of the files before it: name "
                    "them all, as in --variable C3,Cz,C4");
    return SPDLRR_OK;
}

AUTO_DEFINE(XXH3_state_t, XXH3_freeState)
AUTO_DEFINE(FILE, fclose)

/* Stores keep these hashes, so what goes into one must stay the same from release to release. */
static spdlrr_status hash_file(const input_settings *settings, const char *name,
                               XXH3_state_t *state, spdlrr_error *error) {
    AUTO(FILE) FILE *file = fopen(name, "rbe");
    char piece[1 << 16];
    for (size_t size; file && (size = fread(piece, 1, sizeof piece, file)) > 0;) {
        XXH3_128bits_update(state, piece, size);
        TRY(check_interrupted(settings, error));
    }
    if (!file || ferror(file))
        return FAIL(error, SPDLRR_IO, "%s: %s", name, g_strerror(errno));
    g_autofree char *reading = g_strdup_printf(
        "%s %d %zu %zu %d %.0f", settings->variable ? settings->variable : "", settings->layout,
        settings->window, settings->hop ? settings->hop : settings->window, settings->channels,
        settings->fixed_shrinkage ? settings->shrinkage * 1e15 : -1);
    if (!path_has_extension(name, PICTURE_EXTENSIONS))
        XXH3_128bits_update(state, reading, strlen(reading));
    return SPDLRR_OK;
}

spdlrr_status input_list_hash(input_list *list, size_t index, uint8_t hash[INPUT_HASH_SIZE],
                              spdlrr_error *error) {
    memset(hash, 0, INPUT_HASH_SIZE);
    if (entry_at(list, index)->live)
        return SPDLRR_OK;
    AUTO(XXH3_state_t) XXH3_state_t *state = XXH3_createState();
    if (!state)
        return FAIL_MEMORY(error);
    XXH3_128bits_reset(state);
    TRY(hash_file(&list->settings, entry_at(list, index)->name, state, error));
    XXH128_hash_t digest = XXH3_128bits_digest(state);
    g_autoptr(GBytes) key = g_bytes_new(&digest, sizeof digest);
    uint64_t *copies = g_hash_table_lookup(list->hashes, key);
    if (!copies)
        g_hash_table_insert(list->hashes, g_bytes_ref(key), copies = g_new0(uint64_t, 1));
    digest.low64 += (*copies)++;
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, digest);
    memcpy(hash, canonical.digest, INPUT_HASH_SIZE);
    return SPDLRR_OK;
}
