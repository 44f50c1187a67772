#include "cli/core/result.h"
#include "cli/stream/commands.h"
#include "workers/keys.h"

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    const char *name = call->arguments[0];
    g_autofree char *stem =
        g_strndup(name, strlen(name) - (g_str_has_suffix(name, ".key") ? 4 : 0));
    g_autofree char *secret_path = g_strconcat(stem, ".key", NULL);
    g_autofree char *public_path = g_strconcat(stem, ".pub", NULL);
    key_pair pair;
    TRY(keys_generate(secret_path, public_path, &pair, error));
    json_object_update_new(call->result,
                           json_pack("{so so ss}", "secret_file", result_text(secret_path),
                                     "public_file", result_text(public_path), "public_key",
                                     pair.public_key));
    return SPDLRR_OK;
}

const command keygen_command = {
    .name = "keygen",
    .summary = "make a pair of CURVE keys for a server or a client",
    .usage = "NAME",
    .details =
        "Writes NAME.key, which stays secret, and NAME.pub. The server is given its own .key and a "
        "file of the clients' .pub lines; a client is given its own .key and the server's .pub.",
    .example = "spdlrr keygen server\nspdlrr keygen door && cat door.pub >> clients",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
