#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/files/mat.h"
#include "ingest/files/matio_calls.h"

spdlrr_status mat_check_size(const named_array *array, spdlrr_error *error) {
    if (named_array_size(array) * sizeof(double) > INT32_MAX - 1024)
        return FAIL(error, SPDLRR_LIMIT, "a .mat file holds 2 GiB per array: write a .npy file");
    return SPDLRR_OK;
}

static spdlrr_status write_variable(const matio *library, mat_t *file, const named_array *array,
                                    spdlrr_error *error) {
    TRY(mat_check_size(array, error));
    const size_t *shape = array->shape;
    size_t pages = array->rank == 3 ? shape[0] : 1, axis = array->rank == 3;
    size_t rows = array->rank > 0 ? shape[axis] : 1,
           columns = array->rank > 1 ? shape[axis + 1] : 1;
    AUTO_FREE uint64_t *turned = NEW(uint64_t, pages, rows * columns);
    if (!turned)
        return FAIL_MEMORY(error);
    const char *values = array->values;
    for (size_t page = 0; page < pages; page++)
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++, values += sizeof *turned)
                memcpy(&turned[(page * columns + j) * rows + i], values, sizeof *turned);
    size_t dims[] = {rows, columns, pages};
    matvar_t *variable =
        library->Mat_VarCreate(array->name, array->integers ? MAT_C_INT64 : MAT_C_DOUBLE,
                               array->integers ? MAT_T_INT64 : MAT_T_DOUBLE, 2 + (int)axis, dims,
                               turned, MAT_F_DONT_COPY_DATA);
    bool written = variable && library->Mat_VarWrite(file, variable, MAT_COMPRESSION_NONE) == 0;
    library->Mat_VarFree(variable);
    return written ? SPDLRR_OK : FAIL(error, SPDLRR_IO, "matio did not write %s", array->name);
}

static spdlrr_status write_variables(int scratch, const named_array *arrays, size_t count,
                                     spdlrr_error *error) {
    AUTO_MATIO matio library;
    TRY(matio_take(&library, error));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", scratch);
    mat_t *file = library.Mat_CreateVer(path, NULL, MAT_FT_MAT5);
    if (!file)
        return FAIL(error, SPDLRR_IO, "matio could not create a file");
    spdlrr_status status = SPDLRR_OK;
    for (size_t k = 0; k < count && status == SPDLRR_OK; k++)
        status = write_variable(&library, file, &arrays[k], error);
    library.Mat_Close(file);
    return status;
}

/* matio does not check its writes, so it writes to memory, and that is copied. */
spdlrr_status mat_write(FILE *out, const named_array *arrays, size_t count, spdlrr_error *error) {
    int scratch = memfd_create("mat", MFD_CLOEXEC);
    if (scratch < 0)
        return FAIL(error, SPDLRR_IO, "%s", g_strerror(errno));
    spdlrr_status status = write_variables(scratch, arrays, count, error);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(scratch, false, NULL);
    close(scratch);
    TRY(status);
    size_t least = MAT_HEADER_SIZE;
    for (size_t k = 0; k < count; k++)
        least += named_array_size(&arrays[k]) * sizeof(double);
    g_autoptr(GBytes) bytes = mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    if (!bytes || g_bytes_get_size(bytes) < least || mat5_is_cut_short(bytes))
        return FAIL(error, SPDLRR_IO, "there was no room for it");
    fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), out);
    return SPDLRR_OK;
}
