#include <libdeflate.h>
#include <string.h>
#include <zip.h>

#include "ingest/files/content.h"
#include "ingest/files/gzip.h"
#include "ingest/files/npy.h"
#include "solver/base/pages.h"

typedef struct libdeflate_decompressor inflater;

AUTO_DEFINE(inflater, libdeflate_free_decompressor)
AUTO_DEFINE(zip_t, zip_discard)
AUTO_DEFINE(zip_file_t, zip_fclose)
AUTO_DEFINE(zip_source_t, zip_source_free)

/* The archive holds its own reference to `source`. NULL if it does not open. */
static zip_t *open_archive(zip_source_t *source, int flags) {
    zip_error_t cause;
    zip_error_init(&cause);
    zip_t *archive = source ? zip_open_from_source(source, flags, &cause) : NULL;
    zip_error_fini(&cause);
    if (archive)
        zip_source_keep(source);
    return archive;
}

static spdlrr_status read_bytes(zip_t *archive, size_t index, zip_flags_t flags, size_t size,
                                GBytes **result, spdlrr_error *error) {
    AUTO(zip_file_t) zip_file_t *member = zip_fopen_index(archive, index, flags);
    if (!member)
        return FAIL(error, SPDLRR_INVALID, "%s", zip_strerror(archive));
    AUTO_FREE char *data = pages_scratch(size + 1);
    if (!data)
        return FAIL_MEMORY(error);
    /* Only a read past the end makes libzip compare the checksum. */
    if (zip_fread(member, data, size) != (zip_int64_t)size ||
        zip_fread(member, data + size, 1) != 0)
        return FAIL(error, SPDLRR_INVALID, "it is damaged (%s)", zip_file_strerror(member));
    *result = g_bytes_new_with_free_func(data, size, free, data);
    data = NULL;
    return SPDLRR_OK;
}

/* libdeflate takes half of libzip's time. */
static spdlrr_status inflate_member(zip_t *archive, const zip_stat_t *about, GBytes **result,
                                    spdlrr_error *error) {
    g_autoptr(GBytes) packed = NULL;
    TRY(read_bytes(archive, about->index, ZIP_FL_COMPRESSED, about->comp_size, &packed, error));
    AUTO(inflater) inflater *state = libdeflate_alloc_decompressor();
    AUTO_FREE char *data = pages_scratch(about->size);
    if (!state || !data)
        return FAIL_MEMORY(error);
    if (libdeflate_deflate_decompress(state, g_bytes_get_data(packed, NULL), about->comp_size, data,
                                      about->size, NULL) != LIBDEFLATE_SUCCESS ||
        libdeflate_crc32(0, data, about->size) != about->crc)
        return FAIL(error, SPDLRR_INVALID, "it is damaged");
    *result = g_bytes_new_with_free_func(data, about->size, free, data);
    data = NULL;
    return SPDLRR_OK;
}

static spdlrr_status read_member(zip_t *archive, const zip_stat_t *about, GPtrArray *arrays,
                                 spdlrr_error *error) {
    g_autoptr(GBytes) bytes = NULL;
    if (about->comp_method == ZIP_CM_DEFLATE)
        TRY(inflate_member(archive, about, &bytes, error));
    else
        TRY(read_bytes(archive, about->index, 0, about->size, &bytes, error));
    g_autofree char *name = g_strndup(about->name, strlen(about->name) - strlen(".npy"));
    return npy_read(name, bytes, arrays, error);
}

spdlrr_status npz_read(GBytes *bytes, GPtrArray *arrays, spdlrr_error *error) {
    AUTO(zip_source_t)
    zip_source_t *source =
        zip_source_buffer_create(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    AUTO(zip_t) zip_t *archive = open_archive(source, ZIP_RDONLY);
    if (!archive)
        return FAIL(error, SPDLRR_INVALID, "it is cut short, or is not an .npz file");
    size_t room = CONTENT_MAX_BYTES;
    for (zip_int64_t k = 0; k < zip_get_num_entries(archive, 0); k++) {
        zip_stat_t about;
        if (zip_stat_index(archive, k, 0, &about) != 0)
            return FAIL(error, SPDLRR_INVALID, "it is damaged (%s)", zip_strerror(archive));
        if (!g_str_has_suffix(about.name, ".npy"))
            continue;
        if (about.size / DEFLATE_MOST_RATIO > g_bytes_get_size(bytes) ||
            about.comp_size > g_bytes_get_size(bytes))
            return FAIL(error, SPDLRR_INVALID, "it is damaged: %s has an impossible size",
                        about.name);
        if (__builtin_sub_overflow(room, about.size, &room))
            return FAIL(error, SPDLRR_LIMIT, "it unpacks to more than %zu GiB: use a .npy file",
                        CONTENT_MAX_BYTES >> 30);
        TRY(error_about(about.name, read_member(archive, &about, arrays, error), error));
    }
    if (arrays->len == 0)
        return FAIL(error, SPDLRR_INVALID,
                    "it is a zip archive without NumPy arrays: unpack it, or save a workbook as "
                    "CSV and a PyTorch tensor as .npy");
    return SPDLRR_OK;
}

static bool add_member(zip_t *archive, const named_array *array, GString *header) {
    zip_buffer_fragment_t parts[] = {
        {(zip_uint8_t *)header->str, header->len},
        {(zip_uint8_t *)array->values, named_array_size(array) * sizeof(double)},
    };
    zip_source_t *member = zip_source_buffer_fragment(archive, parts, parts[1].length ? 2 : 1, 0);
    g_autofree char *name = g_strconcat(array->name, ".npy", NULL);
    zip_int64_t index = member ? zip_file_add(archive, name, member, 0) : -1;
    if (index < 0)
        zip_source_free(member);
    return index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0;
}

spdlrr_status npz_write(FILE *out, const named_array *arrays, size_t count, spdlrr_error *error) {
    g_autoslist(GString) headers = NULL;
    AUTO(zip_source_t) zip_source_t *packed = zip_source_buffer_create(NULL, 0, 0, NULL);
    AUTO(zip_t) zip_t *archive = open_archive(packed, ZIP_TRUNCATE);
    if (!archive)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++) {
        headers = g_slist_prepend(headers, npy_header(&arrays[k]));
        if (!add_member(archive, &arrays[k], headers->data))
            return FAIL(error, SPDLRR_IO, "%s: %s", arrays[k].name, zip_strerror(archive));
    }
    if (zip_close(archive) != 0)
        return FAIL(error, SPDLRR_IO, "%s", zip_strerror(archive));
    archive = NULL;
    if (zip_source_open(packed) != 0)
        return FAIL_MEMORY(error);
    char piece[1 << 16];
    zip_int64_t size;
    while ((size = zip_source_read(packed, piece, sizeof piece)) > 0)
        fwrite(piece, 1, size, out);
    zip_source_close(packed);
    return size == 0 ? SPDLRR_OK : FAIL_MEMORY(error);
}
