#include "ingest/files/foreign.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define MARK(offset, bytes) (offset), sizeof(bytes) - 1, (bytes)

static const char unpack[] = "unpack it first";
static const char save_array[] = "save the array as .npy, .mat or CSV";
static const char save_table[] = "save it as CSV";
static const char save_signal[] =
    "save its samples as .npy, as np.save(name, raw.get_data()) does in MNE, and pass --window";

static const struct {
    size_t offset, length;
    const char *mark, *name, *remedy;
} formats[] = {
    {MARK(0, "\x1f\x8b\x08"), "compressed with gzip", unpack},
    {MARK(4, "1AY&SY"), "compressed with bzip2", unpack},
    {MARK(0, "\3757zXZ\0"), "compressed with xz", unpack},
    {MARK(0, "\x28\xb5\x2f\xfd"), "compressed with Zstandard", unpack},
    {MARK(0, "\x04\x22\x4d\x18"), "compressed with LZ4", unpack},
    {MARK(0, "7z\xbc\xaf\x27\x1c"), "a 7-Zip archive", unpack},
    {MARK(0, "Rar!\x1a\x07"), "a RAR archive", unpack},
    {MARK(257, "ustar\0"), "a tar archive", unpack},
    {MARK(257, "ustar  \0"), "a tar archive", unpack},
    {MARK(0, "\x89HDF\r\n"), "an HDF5 file", save_array},
    {MARK(0, "\x80\x02"), "a Python pickle", save_array},
    {MARK(0, "\x80\x03"), "a Python pickle", save_array},
    {MARK(0, "\x80\x04\x95"), "a Python pickle", save_array},
    {MARK(0, "\x80\x05\x95"), "a Python pickle", save_array},
    {MARK(0, "X\n\0\0\0"), "an R object", save_table},
    {MARK(0, "RDX3\nX\n"), "an R workspace", save_table},
    {MARK(0, "version https://git-lfs"), "a Git LFS pointer", "fetch its data with git lfs pull"},
    {MARK(0, "II+\0"), "a BigTIFF image", "save it as PNG or plain TIFF"},
    {MARK(0, "PAR1\x15"), "a Parquet file", save_table},
    {MARK(0, "ARROW1\0"), "an Arrow file", save_table},
    {MARK(0, "\xd0\xcf\x11\xe0"), "an Office document", save_table},
    {MARK(0, "\377BIOSEMI"), "a BDF recording", save_signal},
    {MARK(0, "GDF 1."), "a GDF recording", save_signal},
    {MARK(0, "GDF 2."), "a GDF recording", save_signal},
    {MARK(0, "\0\0\0\x64\0\0\0\x1f"), "a FIF recording", save_signal},
    {MARK(0, "Brain Vision Data"), "a BrainVision header", save_signal},
    {MARK(0, "BrainVision Data"), "a BrainVision header", save_signal},
    {MARK(0, "XDF:"), "an XDF recording", save_signal},
};

/* Its mark could also begin a table, but no table has a date and a time there. */
static bool is_edf(const char *head) {
    return g_regex_match_simple("^0 {7}[^\r\n]{160}([ \\d]\\d[.:][ \\d]\\d[.:]..){2}", head,
                                G_REGEX_RAW, 0);
}

spdlrr_status foreign_check(const char head[FOREIGN_HEAD_SIZE], spdlrr_error *error) {
    if (*head == '0' && is_edf(head))
        return FAIL(error, SPDLRR_INVALID, "it is an EDF recording: %s", save_signal);
    for (size_t k = 0; k < G_N_ELEMENTS(formats); k++)
        if (memcmp(head + formats[k].offset, formats[k].mark, formats[k].length) == 0)
            return FAIL(error, SPDLRR_INVALID, "it is %s: %s", formats[k].name, formats[k].remedy);
    return SPDLRR_OK;
}
