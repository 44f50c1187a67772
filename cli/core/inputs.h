/* The options of every command that reads inputs. */
#ifndef CLI_CORE_INPUTS_H
#define CLI_CORE_INPUTS_H

#include "cli/core/command.h"
#include "ingest/files/point_set.h"

/* How files are read: --variable, --layout, --window, --hop and so on. */
extern const option input_options[];
/* How frames become points: --descriptor, --block, --uncentred. */
extern const option descriptor_options[];

/* What the latter say. */
descriptor_settings inputs_descriptor(const invocation *call);

/* All of the call's arguments, as inputs whose readers stop at Ctrl-C. */
spdlrr_status inputs_list(invocation *call, input_list **result, spdlrr_error *error);

/* point_set_load, with progress and warnings shown. */
spdlrr_status inputs_load(invocation *call, const input_list *list, descriptor_settings *descriptor,
                          point_set **result, spdlrr_error *error);

/* For a call that reads a store: wrong usage if it has any of the options above. */
spdlrr_status inputs_refuse_options(invocation *call, spdlrr_error *error);

#endif
