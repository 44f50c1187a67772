/* The public header's images and descriptors, as ingest/vision takes them. */
#ifndef INGEST_API_IMAGES_H
#define INGEST_API_IMAGES_H

#include "ingest/vision/descriptor.h"

/* `given` may be NULL. */
spdlrr_status descriptor_of(const spdlrr_descriptor *given, descriptor_settings *settings,
                            spdlrr_error *error);

#endif
