/* Images as they come from the wire: decoded, described and made into a thumbnail. */
#include "ingest/vision/descriptor.h"
#include "ingest/vision/image.h"
#include "solver/geometry/spd.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO(frame) frame *picture = NULL;
    if (image_decode(bytes, size, 1 << 16, &picture, NULL) != SPDLRR_OK)
        return 0;
    descriptor_settings settings = {.kind = DESCRIPTOR_TEXTURE + size % 5, .area = 4 + size % 997};
    AUTO(describer) describer *scratch = NULL;
    AUTO_FREE void *thumbnail = NULL;
    double matrix[18 * 18];
    if (describer_new(isa_best(), &scratch, NULL) != SPDLRR_OK ||
        describer_run(scratch, &settings, picture, matrix, NULL) != SPDLRR_OK ||
        spd_admit(descriptor_dimension(settings.kind), 1, matrix, 1e-15, 0, NULL, NULL) !=
            SPDLRR_OK ||
        image_thumbnail(picture, 24, &thumbnail, &size, NULL) != SPDLRR_OK)
        abort();
    return 0;
}
