#include "workers/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

#include "store/claim.h"
#include "workers/wire.h"

enum {
    MAX_BASE_LENGTH = 60, /* a socket's whole path ends at 107 bytes */
    ZAP_FRAMES = 7,
    KEY_BYTES = 32,
};

static const char *runtime_base(void) {
    static const char *const VARIABLES[] = {"RUNTIME_DIRECTORY", "XDG_RUNTIME_DIR", "TMPDIR"};
    for (size_t k = 0; k < G_N_ELEMENTS(VARIABLES); k++) {
        const char *base = getenv(VARIABLES[k]);
        if (base && base[0] == '/' && strlen(base) <= MAX_BASE_LENGTH && access(base, W_OK) == 0)
            return base;
    }
    return "/tmp";
}

spdlrr_status access_make_stem(const char *store_name, char **stem, spdlrr_error *error) {
    g_autofree char *folder = g_strdup_printf("%s/spdlrr-%u", runtime_base(), geteuid());
    struct stat about;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &about) != 0)
        return FAIL(error, SPDLRR_IO, "%s: %s", folder, g_strerror(errno));
    if (!S_ISDIR(about.st_mode) || about.st_uid != geteuid() || (about.st_mode & 077))
        return FAIL(error, SPDLRR_IO,
                    "%s is not a folder that only you can open; remove it, or set XDG_RUNTIME_DIR",
                    folder);
    g_autofree char *real = claim_real_path(store_name);
    *stem = g_strdup_printf("%s/%016" PRIx64, folder, (uint64_t)XXH3_64bits(real, strlen(real)));
    return SPDLRR_OK;
}

char *access_find(const char *store_name, const char *ending) {
    g_autofree char *stem = claim_read_note(store_name);
    g_autofree char *path = stem && *stem ? g_strconcat(stem, ending, NULL) : NULL;
    return path && access(path, W_OK) == 0 ? g_strconcat("ipc://", path, NULL) : NULL;
}

bool access_is_endpoint(const char *target) {
    return strstr(target, "://") != NULL;
}

spdlrr_status access_rule_load(const char *key, const char *allow, bool open_to_all,
                               access_rule *rule, spdlrr_error *error) {
    *rule = (access_rule){.open_to_all = open_to_all};
    if (!key != !allow)
        return FAIL(error, SPDLRR_INVALID,
                    "CURVE needs both the server's --key and the clients' keys in --allow");
    if (key && open_to_all)
        return FAIL(error, SPDLRR_INVALID, "--open-to-all contradicts --key and --allow");
    if (!key)
        return SPDLRR_OK;
    TRY(keys_read_pair(key, &rule->own, error));
    return keys_read_public(allow, &rule->allowed, error);
}

/* `address` is HOST:PORT. */
static bool is_loopback(const char *address) {
    const char *colon = strrchr(address, ':');
    g_autofree char *host = g_strndup(address, colon ? (size_t)(colon - address) : 0);
    struct in_addr number;
    if (inet_pton(AF_INET, host, &number) == 1)
        return ntohl(number.s_addr) >> 24 == 127;
    return strcmp(host, "[::1]") == 0 || strcmp(host, "localhost") == 0 || strcmp(host, "lo") == 0;
}

/* ZeroMQ would remove whatever is at the path, be it a file or another server's socket. */
static spdlrr_status check_ipc_path(const char *path, spdlrr_error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat about;
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return FAIL(error, SPDLRR_INVALID, "ipc://%s: a socket's path has at most 107 bytes", path);
    if (lstat(path, &about) != 0)
        return SPDLRR_OK;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool abandoned = S_ISSOCK(about.st_mode) && probe >= 0 &&
                     connect(probe, (struct sockaddr *)&address, sizeof address) != 0 &&
                     errno == ECONNREFUSED;
    if (probe >= 0)
        close(probe);
    return abandoned ? SPDLRR_OK : FAIL(error, SPDLRR_BUSY, "ipc://%s: that path is in use", path);
}

spdlrr_status access_check(const access_rule *rule, const char *endpoint, spdlrr_error *error) {
    if (g_str_has_prefix(endpoint, "ipc://"))
        return check_ipc_path(endpoint + strlen("ipc://"), error);
    if (!g_str_has_prefix(endpoint, "tcp://"))
        return FAIL(error, SPDLRR_INVALID, "%s: an endpoint is tcp://HOST:PORT or ipc://PATH",
                    endpoint);
    if (rule->allowed || rule->open_to_all || is_loopback(endpoint + strlen("tcp://")))
        return SPDLRR_OK;
    return FAIL(
        error, SPDLRR_INVALID,
        "%s can be reached from other machines: give --key and --allow ('spdlrr keygen' makes "
        "keys), or --open-to-all on a network that you trust",
        endpoint);
}

spdlrr_status access_bind(void *socket, const access_rule *rule, const char *endpoint, char **bound,
                          spdlrr_error *error) {
    /* A socket's options hold for the endpoints that are bound after they were set. */
    if (rule && rule->allowed) {
        int yes = 1;
        if (zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &yes, sizeof yes) != 0 ||
            zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, rule->own.secret_key, KEY_TEXT_SIZE) != 0)
            return FAIL(error, SPDLRR_IO, "this ZeroMQ was built without CURVE");
    }
    g_autoptr(GString) address = g_string_new(endpoint);
    g_string_replace(address, "tcp://localhost:", "tcp://127.0.0.1:", 1);
    wire_set(socket, ZMQ_IPV6, g_str_has_prefix(endpoint, "tcp://["));
    if (rule)
        TRY(access_check(rule, endpoint, error));
    if (zmq_bind(socket, address->str) != 0)
        return FAIL(error, SPDLRR_IO, "%s: %s", endpoint, zmq_strerror(errno));
    char name[256] = "";
    size_t size = sizeof name;
    zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, name, &size);
    *bound = g_strdup(name);
    return SPDLRR_OK;
}

spdlrr_status access_open_gate(void *context, void **gate, spdlrr_error *error) {
    TRY(wire_socket(context, ZMQ_REP, 0, gate, error));
    if (zmq_bind(*gate, "inproc://zeromq.zap.01") != 0)
        return FAIL(error, SPDLRR_IO, "keys cannot be checked: %s", zmq_strerror(errno));
    return SPDLRR_OK;
}

/* RFC 27: version, request id, domain, address, identity, mechanism, and the client's key. */
void access_answer(void *gate, const access_rule *rule) {
    uint8_t frames[ZAP_FRAMES][256];
    size_t sizes[ZAP_FRAMES] = {0};
    int more = 1;
    for (size_t count = 0, size = sizeof more; more; count++) {
        size_t place = size_min(count, ZAP_FRAMES - 1);
        int received = zmq_recv(gate, frames[place], sizeof frames[place], ZMQ_DONTWAIT);
        if (received < 0)
            return;
        sizes[place] = size_min((size_t)received, sizeof frames[place]);
        zmq_getsockopt(gate, ZMQ_RCVMORE, &more, &size);
    }
    char key[KEY_TEXT_SIZE];
    bool allowed = sizes[6] == KEY_BYTES && zmq_z85_encode(key, frames[6], KEY_BYTES) &&
                   g_strv_contains((const char *const *)rule->allowed, key);
    wire_send(gate, "1.0", 3, true);
    wire_send(gate, frames[1], sizes[1], true);
    wire_send(gate, allowed ? "200" : "400", 3, true);
    wire_send(gate, "", 0, true);
    wire_send(gate, "", 0, true);
    wire_send(gate, "", 0, false);
}
