/* Connects DPDK's memif driver to its peer, again and again. memif_socket.h says why the handshake
 * passes through Bora. */
#include "pmd/dpdk/driver.h"
#include "pmd/dpdk/memif_socket.h"
#include "pmd/net/wire.h"
#include "pmd/os/fd.h"
#include "pmd/os/memory.h"
#include "pmd/os/unix_socket.h"

#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <rte_ethdev.h>
#include <stdlib.h>

#define RECONNECT_NS (2 * BORA_MILLISECOND)
#define HANDSHAKE_STEP_NS (100 * BORA_MICROSECOND)
#define HANDSHAKE_LIMIT_NS (5 * BORA_SECOND)
#define HANDSHAKE_WAIT_MS 1
#define HANDSHAKE_MESSAGES 16 /* for each call of maintain */
#define REFUSED_NS (20 * BORA_MILLISECOND)
#define LINGER_NS (5 * BORA_MILLISECOND)
#define WATCH_NS (10 * BORA_MILLISECOND)
#define PATH_SIZE sizeof((struct sockaddr_un){0}.sun_path)

struct memif {
    bool server;
    int listener; /* a server's is for the peer, a client's for its own driver */
    int peer;
    int driver;
    bool agreed; /* the handshake's last message has been passed on */
    bool ending; /* the peer has gone since */
    bool resident;
    bool explained; /* why the link stays down */
    bora_time give_up;
    char path[PATH_SIZE];
    char driver_path[PATH_SIZE];
};

static void disconnect(struct bora_device *device, struct memif *memif)
{
    bora_device_set_link(device, false);
    bora_fd_close(memif->peer);
    if (memif->driver >= 0)
        bora_memif_hang_up(memif->driver);
    memif->peer = memif->driver = -1;
    memif->agreed = memif->ending = memif->resident = false;
}

/* A client's driver connects when it is started, and only then. */
static int call_driver(struct bora_device *device, struct memif *memif)
{
    if (memif->server)
        return bora_memif_connect(memif->driver_path);
    bora_eal_lock();
    rte_eth_dev_stop(device->id);
    int result = rte_eth_dev_start(device->id);
    bora_eal_unlock();
    return result < 0 ? result : bora_memif_accept_from_self(memif->listener);
}

static bool connect_ends(struct bora_device *device, struct memif *memif, bora_time now)
{
    memif->peer =
        memif->server ? bora_unix_accept(memif->listener) : bora_memif_connect(memif->path);
    if (memif->peer < 0)
        return false;
    memif->driver = call_driver(device, memif);
    memif->give_up = bora_after(now, HANDSHAKE_LIMIT_NS);
    return memif->driver >= 0;
}

static bool is_readable(const struct memif *memif, int wait_ms)
{
    struct pollfd ends[] = {{memif->peer, POLLIN, 0}, {memif->driver, POLLIN, 0}};
    return poll(ends, 2, wait_ms) > 0;
}

static void explain_refusal(struct bora_device *device, struct memif *memif)
{
    if (!memif->explained)
        bora_fail(
            &device->status.trouble, 0,
            "the link stays down because its ends differ; this one has %u worker%s and an MTU "
            "of %u, so give the other the same",
            device->queue_count, device->queue_count == 1 ? "" : "s", device->mtu);
    memif->explained = true;
}

/* False if the connection has failed. */
static bool run_handshake(struct bora_device *device, struct memif *memif)
{
    for (unsigned i = 0; i < HANDSHAKE_MESSAGES && is_readable(memif, HANDSHAKE_WAIT_MS); i++) {
        enum bora_memif_message message = bora_memif_pass(memif->driver, memif->peer);
        if (message == BORA_MEMIF_REFUSED)
            bora_memif_refuse(memif->peer);
        if (message == BORA_MEMIF_NOTHING)
            message = bora_memif_pass(memif->peer, memif->driver);
        memif->agreed = message == BORA_MEMIF_CONNECTED;
        memif->explained &= !memif->agreed;
        if (message == BORA_MEMIF_REFUSED)
            explain_refusal(device, memif);
        if (memif->agreed || message == BORA_MEMIF_REFUSED || message == BORA_MEMIF_CLOSED)
            return memif->agreed;
    }
    return true;
}

/* The rings outlive the peer, so the queues are given time to read its last frames. */
static bora_duration linger(struct memif *memif, bora_time now)
{
    if (!memif->ending)
        memif->give_up = bora_after(now, LINGER_NS);
    memif->ending = true;
    return bora_time_left(now, memif->give_up);
}

/* Moves the connection on, and returns how long it can be left, or 0 if there is none. */
static bora_duration advance(struct bora_device *device, struct memif *memif, bora_time now)
{
    if (memif->peer < 0 && !connect_ends(device, memif, now))
        return 0;
    if (!memif->agreed && !run_handshake(device, memif))
        return 0;
    /* After the handshake, all that either end can say is goodbye. */
    if (memif->agreed && is_readable(memif, 0))
        return linger(memif, now);
    struct rte_eth_link link;
    if (memif->agreed && rte_eth_link_get_nowait(device->id, &link) == 0 && link.link_status) {
        if (!memif->resident) /* or each buffer would fault on a worker, the first time round */
            bora_memory_populate("/memfd:memif_region");
        memif->resident = true;
        bora_device_set_link(device, true);
        return WATCH_NS;
    }
    return bora_before(now, memif->give_up) ? HANDSHAKE_STEP_NS : 0;
}

static bora_time maintain(struct bora_device *device, bora_time now)
{
    struct memif *memif = device->driver_state;
    bora_duration pause = advance(device, memif, now);
    if (pause)
        return bora_after(now, pause);
    bool refused = memif->peer >= 0 && !memif->agreed;
    disconnect(device, memif);
    return bora_after(now, refused ? REFUSED_NS : RECONNECT_NS);
}

/* The path is made absolute, since the application may change directory before a reconnection. */
static int resolve_paths(struct memif *memif, const char *target, struct bora_error *error)
{
    char for_directory[PATH_SIZE];
    char for_file[PATH_SIZE];
    char directory[PATH_MAX];
    snprintf(for_directory, PATH_SIZE, "%s", target);
    snprintf(for_file, PATH_SIZE, "%s", target);
    if (!realpath(dirname(for_directory), directory))
        return bora_fail_errno(error, "cannot use the socket's directory");
    if ((size_t)snprintf(memif->path, PATH_SIZE, "%s/%s", directory, basename(for_file)) >=
            PATH_SIZE ||
        (size_t)snprintf(memif->driver_path, PATH_SIZE, "%s.dpdk", memif->path) >= PATH_SIZE)
        return bora_fail(error, -ENAMETOOLONG, "the full path is too long for a socket");
    if (strpbrk(memif->path, ",[]="))
        return bora_fail(error, -EINVAL, "DPDK cannot take a path with any of ,[]= in it");
    return 0;
}

static int open_sockets(struct memif *memif, const char *target, struct bora_error *error)
{
    int result = resolve_paths(memif, target, error);
    if (result < 0)
        return result;
    if (!memif->server) {
        if (access(memif->path, W_OK) < 0 && errno != ENOENT)
            return bora_fail_errno(error, "a client needs write access to the socket");
        memif->listener = bora_memif_listen_privately(memif->driver_path, error);
        return memif->listener < 0 ? memif->listener : 0;
    }
    memif->listener = bora_memif_listen(memif->path, error);
    return memif->listener < 0 ? memif->listener : bora_memif_clear(memif->driver_path, error);
}

static int probe(struct bora_device *device, const struct bora_spec *spec, struct bora_error *error)
{
    const struct memif *memif = device->driver_state;
    /* The driver corrupts frames if the ends differ in queues or buffer size. They connect only if
     * their ids agree, so those go into the id, which stays memif's usual 0 for the defaults. */
    unsigned buffer_size = RTE_MAX(
        rte_align32pow2(BORA_ETH_SIZE + (spec->tagged ? BORA_VLAN_SIZE : 0) + spec->mtu), 2048U);
    unsigned id = (buffer_size - 2048) + (device->queue_count - 1);
    char name[sizeof device->name];
    char arguments[256];
    snprintf(name, sizeof name, "net_memif_%p", (void *)device);
    snprintf(arguments, sizeof arguments,
             "role=%s,socket-abstract=%s,socket=%s,id=%u,bsize=%u,mac=" RTE_ETHER_ADDR_PRT_FMT,
             memif->server ? "server" : "client", memif->server ? "no" : "yes", memif->driver_path,
             id, buffer_size, spec->mac[0], spec->mac[1], spec->mac[2], spec->mac[3], spec->mac[4],
             spec->mac[5]);
    return bora_device_probe(device, name, arguments, error);
}

static int open_memif(struct bora_device *device, const struct bora_spec *spec,
                      struct bora_error *error)
{
    struct memif *memif = malloc(sizeof *memif);
    if (!memif)
        return bora_fail(error, -ENOMEM, "out of memory");
    *memif = (struct memif){.server = spec->server, .listener = -1, .peer = -1, .driver = -1};
    device->driver_state = memif;
    int result = open_sockets(memif, spec->target, error);
    if (result == 0)
        result = probe(device, spec, error);
    if (result == 0)
        result = bora_device_configure(device, spec, error);
    return result == 0 && memif->server ? bora_device_start(device, error) : result;
}

static void close_memif(struct bora_device *device)
{
    struct memif *memif = device->driver_state;
    if (!memif)
        return;
    disconnect(device, memif);
    bora_device_remove(device);
    if (memif->listener >= 0) {
        if (memif->server)
            unlink(memif->path);
        close(memif->listener);
    }
    free(memif);
}

/* It copies frames in both directions, and so holds no mbufs. */
const struct bora_driver bora_driver_memif = {
    .rings_need_link = true, .open = open_memif, .maintain = maintain, .close = close_memif};
