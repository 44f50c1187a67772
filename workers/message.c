#include "workers/message.h"

#include <float.h>

#include "ingest/vision/image.h"
#include "solver/geometry/cube.h"

static const int64_t MAX_COUNT = INT64_C(1) << 62;

spdlrr_status message_parse(const void *bytes, size_t size, json_t **header, spdlrr_error *error) {
    if (size > MESSAGE_MAX_HEADER)
        return FAIL(error, SPDLRR_LIMIT, "too large: the header has %zu bytes, and the limit is %d",
                    size, MESSAGE_MAX_HEADER);
    json_error_t problem;
    json_auto_t *parsed =
        json_loadb(bytes, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    if (!parsed)
        return FAIL(error, SPDLRR_INVALID, "the header is not valid JSON: %s", problem.text);
    if (!json_is_object(parsed))
        return FAIL(error, SPDLRR_INVALID, "the header must be a JSON object");
    *header = json_incref(parsed);
    return SPDLRR_OK;
}

static const json_t *given(const json_t *header, const char *name) {
    const json_t *value = json_object_get(header, name);
    return json_is_null(value) ? NULL : value;
}

spdlrr_status field_count(const json_t *header, const char *name, int64_t *value,
                          spdlrr_error *error) {
    const json_t *field = given(header, name);
    if (!field)
        return SPDLRR_OK;
    if (!json_is_integer(field) || json_integer_value(field) < 0 ||
        json_integer_value(field) > MAX_COUNT)
        return FAIL(error, SPDLRR_INVALID, "\"%s\" must be a whole number from 0 to 2^62", name);
    *value = json_integer_value(field);
    return SPDLRR_OK;
}

spdlrr_status field_number(const json_t *header, const char *name, double *value,
                           spdlrr_error *error) {
    const json_t *field = given(header, name);
    if (field && !json_is_number(field))
        return FAIL(error, SPDLRR_INVALID, "\"%s\" must be a number", name);
    if (field)
        *value = json_number_value(field);
    return SPDLRR_OK;
}

spdlrr_status field_text(const json_t *header, const char *name, const char **value,
                         spdlrr_error *error) {
    const json_t *field = given(header, name);
    if (field && (!json_is_string(field) || json_string_length(field) > MESSAGE_MAX_TEXT))
        return FAIL(error, SPDLRR_INVALID, "\"%s\" must be text of at most %d bytes", name,
                    MESSAGE_MAX_TEXT);
    if (field)
        *value = json_string_value(field);
    return SPDLRR_OK;
}

typedef struct element {
    const char *name, *code; /* as NumPy's str(dtype) and dtype.str have it */
    sample_type type;
    size_t size;
} element;

static const element ELEMENTS[] = {
    {"float64", "<f8", SAMPLE_FLOAT64, 8},
    {"float32", "<f4", SAMPLE_FLOAT32, 4},
    {"uint8", "|u1", SAMPLE_UINT8, 1},
    {"uint16", "<u2", SAMPLE_UINT16, 2},
};

typedef struct raw_array {
    const element *element;
    size_t axes, shape[3];
} raw_array;

static spdlrr_status read_element(const json_t *header, raw_array *array, spdlrr_error *error) {
    const char *name = "";
    TRY(field_text(header, "dtype", &name, error));
    for (size_t k = 0; k < G_N_ELEMENTS(ELEMENTS); k++)
        if (strcmp(name, ELEMENTS[k].name) == 0 || strcmp(name, ELEMENTS[k].code) == 0) {
            array->element = &ELEMENTS[k];
            return SPDLRR_OK;
        }
    return FAIL(
        error, SPDLRR_INVALID,
        "\"dtype\" must be float64 or float32 for matrices, or uint8 or uint16 for a frame");
}

static spdlrr_status read_shape(const message *request, raw_array *array, spdlrr_error *error) {
    const json_t *shape = json_object_get(request->header, "shape");
    array->axes = json_array_size(shape);
    bool valid = array->axes == 2 || array->axes == 3;
    double bytes = (double)array->element->size;
    for (size_t axis = 0; valid && axis < array->axes; axis++) {
        const json_t *length = json_array_get(shape, axis);
        valid = json_is_integer(length) && json_integer_value(length) >= 0;
        array->shape[axis] = (size_t)json_integer_value(length);
        bytes *= (double)array->shape[axis];
    }
    if (!valid)
        return FAIL(error, SPDLRR_INVALID,
                    "\"shape\" must be a list of two or three whole numbers");
    if (bytes > MESSAGE_MAX_PAYLOAD)
        return FAIL(error, SPDLRR_LIMIT,
                    "too large: the shape takes %.0f bytes, and the limit is %d", bytes,
                    MESSAGE_MAX_PAYLOAD);
    if (bytes != (double)request->size)
        return FAIL(error, SPDLRR_INVALID,
                    "wrong length: the dtype and shape take %.0f bytes, and the payload has %zu",
                    bytes, request->size);
    return SPDLRR_OK;
}

static spdlrr_status read_frame(const message *request, const raw_array *array, cargo *result,
                                spdlrr_error *error) {
    raw_pixels pixels = {
        .data = request->payload,
        .height = array->shape[0],
        .width = array->shape[1],
        .channels = array->axes == 3 ? array->shape[2] : 1,
        .type = array->element->type,
        .bgr = true,
    };
    if (request->size == 0 || pixels.channels > 4)
        return FAIL(error, SPDLRR_INVALID,
                    "a frame's shape is [height, width] or [height, width, 1 to 4]");
    if (pixels.width * pixels.height > MESSAGE_MAX_PIXELS)
        return FAIL(error, SPDLRR_LIMIT, "too large: a frame has at most %d pixels",
                    MESSAGE_MAX_PIXELS);
    return frame_wrap(&pixels, NULL, NULL, &result->picture, error);
}

static void widen(const char *floats, size_t count, double *doubles) {
    for (size_t k = 0; k < count; k++) {
        float value;
        memcpy(&value, floats + k * sizeof value, sizeof value);
        doubles[k] = value;
    }
}

static spdlrr_status read_matrices(const message *request, const raw_array *array, cargo *result,
                                   spdlrr_error *error) {
    size_t d = array->shape[array->axes - 1], count = array->axes == 3 ? array->shape[0] : 1;
    if (array->shape[array->axes - 2] != d || d == 0)
        return FAIL(error, SPDLRR_INVALID,
                    "matrices must be square, of shape [d, d] or [n, d, d]; send frames as uint8");
    if (d > SPD_MAX_DIMENSION || count > MESSAGE_MAX_POINTS)
        return FAIL(error, SPDLRR_LIMIT,
                    "too large: a message holds at most %d matrices, of up to %dx%d",
                    MESSAGE_MAX_POINTS, SPD_MAX_DIMENSION, SPD_MAX_DIMENSION);
    AUTO_FREE bool *repaired = NEW(bool, 1, count);
    *result = (cargo){count, d, .matrices = NEW(double, count, d *d)};
    if (!result->matrices || !repaired)
        return FAIL_MEMORY(error);
    bool narrow = array->element->type == SAMPLE_FLOAT32;
    if (narrow)
        widen(request->payload, count * d * d, result->matrices);
    else
        memcpy(result->matrices, request->payload, request->size);
    TRY(spd_orient_cube(d, count, result->matrices, error));
    TRY(spd_admit(d, count, result->matrices, narrow ? FLT_EPSILON : DBL_EPSILON, 0, repaired,
                  error));
    for (size_t k = 0; k < count; k++)
        result->repaired += repaired[k];
    return SPDLRR_OK;
}

spdlrr_status message_cargo(const message *request, cargo *result, spdlrr_error *error) {
    if (!request->payload)
        return FAIL(error, SPDLRR_INVALID,
                    "the header has no \"op\", and no payload frame follows it");
    if (!given(request->header, "dtype") && !given(request->header, "shape")) {
        if (!image_recognised(request->payload, request->size))
            return FAIL(
                error, SPDLRR_INVALID,
                "the payload is not a JPEG or a PNG, and the header has no dtype and shape");
        return image_decode(request->payload, request->size, MESSAGE_MAX_PIXELS, &result->picture,
                            error);
    }
    raw_array array = {0};
    TRY(read_element(request->header, &array, error));
    TRY(read_shape(request, &array, error));
    bool whole_numbers = array.element->size <= 2;
    return (whole_numbers ? read_frame : read_matrices)(request, &array, result, error);
}

void cargo_clear(cargo *held) {
    free(held->matrices);
    frame_release(held->picture);
}
