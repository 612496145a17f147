/* Settings that keep DPDK's af_xdp driver from sleeping and from taking the host's traffic, and the
 * clean-up that it leaves undone. */
#include "pmd/dpdk/driver.h"

#include "pmd/net/wire.h"
#include "pmd/os/interface.h"
#include "pmd/os/interface_use.h"
#include "pmd/os/memory.h"

#include <dirent.h>
#include <errno.h>
#include <net/if.h>
#include <rte_ether.h>
#include <rte_kvargs.h>
#include <rte_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define USE_CHECK_NS BORA_SECOND
#define CAN_FORCE_COPY (RTE_VERSION >= RTE_VERSION_NUM(22, 11, 0, 0))
#define DEFAULT_BUSY_BUDGET (CAN_FORCE_COPY ? 0 : 64)

/* A descriptor's number can be reused, but a socket's cookie cannot. */
struct xsk {
    int fd;
    uint64_t cookie;
};

struct af_xdp {
    bool takes_all; /* the XDP program is the driver's own */
    bool in_use;    /* by the kernel, as last seen */
    bora_time use_check_at;
    unsigned count;
    struct xsk sockets[BORA_MAX_QUEUES]; /* by queue */
    unsigned known_count;
    struct xsk known[RTE_MAX_ETHPORTS * BORA_MAX_QUEUES]; /* the process's, as last seen */
};

/* 0 unless the descriptor is an AF_XDP socket. */
static uint64_t xsk_cookie(int fd)
{
    int domain = 0;
    uint64_t cookie = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) == 0 &&
        domain == AF_XDP)
        getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

/* The driver does not tell its sockets, so they are found as those that were not there before. */
static unsigned find_sockets(struct xsk *found, unsigned room, const struct xsk *known,
                             unsigned known_count)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return 0;
    unsigned count = 0;
    for (const struct dirent *entry; count < room && (entry = readdir(descriptors));) {
        int fd = *entry->d_name == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        uint64_t cookie = xsk_cookie(fd);
        for (unsigned i = 0; i < known_count; i++)
            cookie = cookie == known[i].cookie ? 0 : cookie;
        if (cookie)
            found[count++] = (struct xsk){fd, cookie};
    }
    closedir(descriptors);
    return count;
}

static void find_next_socket(struct af_xdp *xdp)
{
    xdp->count += find_sockets(&xdp->sockets[xdp->count], xdp->count < BORA_MAX_QUEUES, xdp->known,
                               xdp->known_count);
    xdp->known_count = find_sockets(xdp->known, RTE_DIM(xdp->known), NULL, 0);
}

static void queue_ready(struct bora_device *device, uint16_t index)
{
    struct af_xdp *xdp = device->driver_state;
    find_next_socket(xdp);
    device->queues[index].fd = xdp->count == index + 1u ? xdp->sockets[index].fd : -1;
}

/* A socket lives for as long as its rings are mapped. */
static void destroy_socket(int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0) {
        char name[32];
        snprintf(name, sizeof name, "socket:[%llu]", (unsigned long long)status.st_ino);
        bora_memory_unmap_named(name);
    }
    close(fd);
}

/* DPDK 22.11 leaves the sockets open, and all but the first one's rings mapped. The interface's
 * queues would stay taken with them. */
static void remove_device(struct bora_device *device)
{
    struct af_xdp *xdp = device->driver_state;
    bora_device_remove(device);
    for (unsigned i = 0; i < xdp->count; i++)
        if (xsk_cookie(xdp->sockets[i].fd) == xdp->sockets[i].cookie)
            destroy_socket(xdp->sockets[i].fd);
    xdp->count = 0;
}

static bool is_set(const struct rte_kvargs *keys, const char *key, long *value)
{
    const char *text = rte_kvargs_get(keys, key);
    if (text)
        *value = strtol(text, NULL, 10);
    return text;
}

/* An idle burst sleeps for a second if a zero-copy driver asks to be woken and busy polling is off.
 * So it is either copy mode, where an idle burst makes no system call, or busy polling.
 * DPDK 21.11 has only the second. */
static int choose_arguments(const struct rte_kvargs *keys, const struct bora_device *device,
                            const char *given, char *arguments, size_t size,
                            struct bora_error *error)
{
    const char *interface = rte_kvargs_get(keys, "iface");
    if (!interface)
        return bora_fail(error, -EINVAL, "iface= is missing");
    if (!if_nametoindex(interface))
        return bora_fail(error, -ENODEV, "there is no interface '%s'; 'ip link' lists them",
                         interface);
    long budget = DEFAULT_BUSY_BUDGET;
    long copy = CAN_FORCE_COPY;
    long queues = device->queue_count;
    bool has_budget = is_set(keys, "busy_budget", &budget);
    bool has_copy = is_set(keys, "force_copy", &copy);
    bool has_queues = is_set(keys, "queue_count", &queues);
    if (has_copy && !CAN_FORCE_COPY)
        return bora_fail(error, -EINVAL, "force_copy= needs DPDK 22.11");
    if (budget <= 0 && !copy)
        return bora_fail(
            error, -EINVAL,
            "without copy mode or busy polling a worker would sleep; give busy_budget=64");
    if (queues != device->queue_count)
        return bora_fail(error, -EINVAL, "queue_count= must equal the number of workers, %u",
                         device->queue_count);
    int used =
        snprintf(arguments, size, "%s%s", given, has_copy || budget > 0 ? "" : ",force_copy=1");
    if (!has_budget)
        used += snprintf(arguments + used, size - (size_t)used, ",busy_budget=%ld", budget);
    if (!has_queues)
        snprintf(arguments + used, size - (size_t)used, ",queue_count=%ld", queues);
    return bora_xsk_check_privilege(error);
}

/* A program of the user's own decides what is taken. */
static int check_interface(const struct rte_kvargs *keys, struct af_xdp *xdp,
                           struct bora_error *error)
{
    const char *name = rte_kvargs_get(keys, "iface");
    xdp->takes_all = !rte_kvargs_get(keys, "xdp_prog");
    if (!xdp->takes_all || !bora_interface_is_in_use(if_nametoindex(name)))
        return 0;
    return bora_fail(error, -EBUSY,
                     "the kernel is using %s, and would lose all its traffic, SSH included; use "
                     "xdp:%s, or an interface with no address that nothing stands on",
                     name, name);
}

static int take_over_sending(struct bora_device *device, struct bora_error *error)
{
    int result = 0;
    for (unsigned i = 0; result == 0 && i < device->queue_count; i++) {
        struct bora_device_queue *queue = &device->queues[i];
        result = bora_xsk_borrow(&queue->xsk, queue->pool, queue->fd, BORA_VDEV_DESCRIPTORS, error);
    }
    device->xsks = device->alters_frames = true;
    return result;
}

/* DPDK does not pass on why the kernel refused. */
static void suspect_mtu(const struct bora_device *device, struct bora_error *error)
{
    uint32_t mtu = device->interface ? bora_interface_mtu(device->interface) : 0;
    if (mtu <= RTE_ETHER_MTU || !device->queues[0].pool)
        return;
    struct bora_error cause = *error;
    bora_fail(error, 0, "%s; " BORA_XSK_MTU_ADVICE, cause.text, mtu);
}

static int create_device(struct bora_device *device, const struct bora_spec *spec,
                         const char *arguments, bool *busy, struct bora_error *error)
{
    struct af_xdp *xdp = device->driver_state;
    xdp->known_count = find_sockets(xdp->known, RTE_DIM(xdp->known), NULL, 0);
    int result = bora_device_probe(device, spec->target, arguments, error);
    errno = 0;
    if (result == 0)
        result = bora_device_configure(device, spec, error);
    *busy = result < 0 && errno == EBUSY;
    if (result < 0) {
        find_next_socket(xdp); /* of the queue that failed */
        suspect_mtu(device, error);
        return result;
    }
    result = take_over_sending(device, error);
    return result < 0 ? result : bora_device_start(device, error);
}

static int open_af_xdp(struct bora_device *device, const struct bora_spec *spec,
                       struct bora_error *error)
{
    struct af_xdp *xdp = device->driver_state = calloc(1, sizeof *xdp);
    if (!xdp)
        return bora_fail(error, -ENOMEM, "out of memory");
    const char *given = spec->driver_args + (*spec->driver_args == ',');
    struct rte_kvargs *keys = rte_kvargs_parse(given, NULL);
    if (!keys)
        return bora_fail(error, -EINVAL, "DPDK cannot parse the driver's keys");
    char arguments[BORA_SPEC_MAX + 64];
    int result = choose_arguments(keys, device, given, arguments, sizeof arguments, error);
    if (result == 0)
        result = check_interface(keys, xdp, error);
    rte_kvargs_free(keys);
    if (result < 0)
        return result;

    for (unsigned tries = 0; tries < BORA_XSK_BUSY_TRIES; tries++) {
        bool busy;
        result = create_device(device, spec, arguments, &busy, error);
        if (!busy)
            return result;
        remove_device(device);
        usleep(BORA_XSK_BUSY_WAIT_US);
    }
    return bora_fail(error, -EBUSY, "another AF_XDP or XDP program has the interface; stop it");
}

static bora_time maintain(struct bora_device *device, bora_time now)
{
    struct af_xdp *xdp = device->driver_state;
    if (xdp->takes_all && bora_reached(now, xdp->use_check_at)) {
        bool in_use = bora_interface_is_in_use(device->interface);
        if (in_use && !xdp->in_use)
            bora_fail(&device->status.trouble, 0,
                      "the kernel has begun to use the interface, and hears nothing on it while "
                      "this port is open; use xdp: to share one");
        xdp->in_use = in_use;
        xdp->use_check_at = bora_after(now, USE_CHECK_NS);
    }
    /* The driver's statistics leave out the usual loss, a full ring. */
    device->status.missed = 0;
    for (unsigned i = 0; i < device->queue_count; i++)
        device->status.missed += bora_xsk_missed(&device->queues[i].xsk);
    return bora_device_watch_link(device, now);
}

static void close_af_xdp(struct bora_device *device)
{
    if (device->driver_state)
        remove_device(device);
    free(device->driver_state);
}

const struct bora_driver bora_driver_af_xdp = {.held_mbufs = BORA_XSK_HELD_MBUFS,
                                               .page_each = true,
                                               .open = open_af_xdp,
                                               .queue_ready = queue_ready,
                                               .maintain = maintain,
                                               .close = close_af_xdp};
