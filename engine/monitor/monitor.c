#include "engine/monitor/monitor.h"

#include "engine/monitor/capture.h"
#include "engine/monitor/snapshot.h"
#include "pmd/shm/rendezvous.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_VIEWERS 16
#define CAPTURE_BATCH (64 << 10)
#define SOCKET_BUFFER (4 << 20) /* or net.core.wmem_max, if that is less */

/* How long a viewer may take to ask for a snapshot and read it. */
#define SNAPSHOT_TIMEOUT (5 * BORA_SECOND)

/* In milliseconds. Taps are polled, since telling of a record would cost a worker a system call. */
#define CAPTURE_PERIOD 2
#define RETRY_PERIOD 100

struct viewer {
    int fd; /* -1 if the place is free */
    bora_time connected_at;
    size_t requested; /* bytes of the request so far */
    struct bora_monitor_request request;

    FILE *reply; /* writes to `bytes`; NULL until the request is whole */
    char *bytes;
    size_t size;
    size_t sent;
};

struct bora_monitor {
    struct bora_runtime *runtime;
    struct bora_thread thread;
    struct bora_rendezvous circle;
    int listener;
    int stop_fd;
    bool accept_paused; /* accept() has failed for want of descriptors */
    struct bora_capture capture;
    struct viewer *capturer; /* NULL once it has gone, even if the capture has yet to end */
    struct viewer viewers[MOST_VIEWERS];
};

/* Shutting down also ends the copy that a forked child may have. */
static void close_socket(int fd)
{
    shutdown(fd, SHUT_RDWR);
    close(fd);
}

static void dismiss(struct bora_monitor *monitor, struct viewer *viewer)
{
    if (viewer == monitor->capturer) {
        monitor->capturer = NULL;
        bora_capture_stop(&monitor->capture);
    }
    if (viewer->fd >= 0)
        close_socket(viewer->fd);
    if (viewer->reply)
        fclose(viewer->reply);
    free(viewer->bytes);
    *viewer = (struct viewer){.fd = -1};
}

/* If every place is taken, the viewer that has been connected longest is dropped. */
static void accept_viewer(struct bora_monitor *monitor, bora_time now)
{
    monitor->circle.id = geteuid(); /* which may have been given up since the engine opened */
    int fd = bora_rendezvous_accept(&monitor->circle, monitor->listener);
    monitor->accept_paused = fd < 0 && fd != -ECONNREFUSED;
    if (fd < 0)
        return;
    struct viewer *oldest = NULL;
    for (struct viewer *viewer = monitor->viewers; viewer < monitor->viewers + MOST_VIEWERS;
         viewer++)
        if (viewer != monitor->capturer &&
            (!oldest || bora_before(viewer->connected_at, oldest->connected_at)))
            oldest = viewer;
    dismiss(monitor, oldest);
    oldest->fd = fd;
    oldest->connected_at = now;
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER}, sizeof(int));
}

/* These return false once there is nothing more to do for the viewer. */

static bool hear_request(struct bora_monitor *monitor, struct viewer *viewer)
{
    ssize_t got = read(viewer->fd, (char *)&viewer->request + viewer->requested,
                       sizeof viewer->request - viewer->requested);
    if (got <= 0)
        return got < 0 && errno == EAGAIN;
    if ((viewer->requested += (size_t)got) < sizeof viewer->request)
        return true;
    if (!(viewer->reply = open_memstream(&viewer->bytes, &viewer->size)))
        return false;
    if (viewer->request.kind == BORA_REQUEST_SNAPSHOT)
        bora_snapshot_write(monitor->runtime, viewer->reply);
    else if (viewer->request.kind == BORA_REQUEST_CAPTURE &&
             bora_capture_start(&monitor->capture, monitor->runtime, &viewer->request,
                                viewer->reply))
        monitor->capturer = viewer;
    return fflush(viewer->reply) == 0 && !ferror(viewer->reply);
}

static bool refill(struct bora_monitor *monitor, struct viewer *viewer, bora_time now)
{
    rewind(viewer->reply);
    viewer->sent = 0;
    bora_capture_read(&monitor->capture, viewer->reply, CAPTURE_BATCH);
    if (!monitor->capture.tap_count) {
        monitor->capturer = NULL;
        viewer->connected_at = now;
    }
    return fflush(viewer->reply) == 0 && !ferror(viewer->reply);
}

static bool send_reply(struct bora_monitor *monitor, struct viewer *viewer, bora_time now)
{
    if (viewer == monitor->capturer && viewer->sent == viewer->size &&
        !refill(monitor, viewer, now))
        return false;
    ssize_t sent =
        send(viewer->fd, viewer->bytes + viewer->sent, viewer->size - viewer->sent, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;
    viewer->sent += (size_t)sent;
    return viewer->sent < viewer->size || viewer == monitor->capturer;
}

static bool serve(struct bora_monitor *monitor, struct viewer *viewer, short events, bora_time now)
{
    if ((events & (POLLHUP | POLLERR)) ||
        (viewer != monitor->capturer && bora_elapsed(viewer->connected_at, now) > SNAPSHOT_TIMEOUT))
        return false;
    if (viewer == monitor->capturer && (events & POLLRDHUP))
        bora_capture_stop(&monitor->capture);
    if (!viewer->reply && !hear_request(monitor, viewer))
        return false;
    return !viewer->reply || send_reply(monitor, viewer, now);
}

/* More is sent as soon as there is room if the last batch was full, or has not all been sent. */
static short events_of(const struct bora_monitor *monitor, const struct viewer *viewer)
{
    if (!viewer->reply)
        return POLLIN;
    bool more = viewer->sent < viewer->size || viewer->size >= CAPTURE_BATCH;
    bool may_stop = viewer == monitor->capturer && !monitor->capture.stopping;
    return (short)((more ? POLLOUT : 0) | (may_stop ? POLLRDHUP : 0));
}

/* False if the thread should end. */
static bool step(struct bora_monitor *monitor)
{
    struct pollfd sources[MOST_VIEWERS + 2], *listener = &sources[MOST_VIEWERS],
                                             *stop = listener + 1;
    *listener = (struct pollfd){monitor->accept_paused ? -1 : monitor->listener, POLLIN};
    *stop = (struct pollfd){monitor->stop_fd, POLLIN};
    int timeout = monitor->accept_paused || monitor->capture.tap_count ? RETRY_PERIOD : -1;
    for (unsigned i = 0; i < MOST_VIEWERS; i++) {
        sources[i] =
            (struct pollfd){monitor->viewers[i].fd, events_of(monitor, &monitor->viewers[i])};
        timeout = sources[i].fd >= 0 ? RETRY_PERIOD : timeout;
    }
    if (monitor->capturer && !(events_of(monitor, monitor->capturer) & POLLOUT))
        timeout = CAPTURE_PERIOD;
    poll(sources, BORA_LENGTH(sources), timeout);

    bora_time now = bora_now();
    if (!monitor->capturer)
        bora_capture_read(&monitor->capture, NULL, SIZE_MAX);
    for (unsigned i = 0; i < MOST_VIEWERS; i++)
        if (sources[i].fd >= 0 && !serve(monitor, &monitor->viewers[i], sources[i].revents, now))
            dismiss(monitor, &monitor->viewers[i]);
    monitor->accept_paused = false;
    if (listener->revents)
        accept_viewer(monitor, now);
    return !stop->revents;
}

static void *run(void *argument)
{
    pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){0});
    while (step(argument)) {
    }
    return NULL;
}

struct bora_monitor *bora_monitor_open(struct bora_runtime *runtime, const cpu_set_t *cpus,
                                       struct bora_error *error)
{
    uint32_t id; /* random, so that nobody can take the socket's name first */
    if (getentropy(&id, sizeof id) < 0) {
        bora_fail_errno(error, "cannot get random bytes");
        return NULL;
    }
    struct bora_monitor *monitor = malloc(sizeof *monitor);
    if (!monitor) {
        bora_fail(error, -ENOMEM, "out of memory");
        return NULL;
    }
    *monitor = (struct bora_monitor){
        .runtime = runtime,
        .circle = {.prefix = BORA_MONITOR_PREFIX, .admits_root = true},
        .stop_fd = -1,
    };
    for (unsigned i = 0; i < MOST_VIEWERS; i++)
        monitor->viewers[i].fd = -1;
    char name[32];
    snprintf(name, sizeof name, "%d/%08x", getpid(), id);
    int result = monitor->listener = bora_rendezvous_listen(&monitor->circle, name);
    if (result < 0)
        bora_fail(error, result, "cannot listen on a Unix socket: %s", strerror(-result));
    else if ((monitor->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        result = bora_fail_errno(error, "cannot create an eventfd");
    else
        result = bora_thread_start(&monitor->thread, "bora-monitor",
                                   &(struct bora_placement){.cpus = *cpus}, run, monitor, error);
    if (result == 0)
        return monitor;
    bora_monitor_close(monitor);
    return NULL;
}

/* Sends the capturing viewer as much of the remaining capture as its socket takes. That includes
 * the announcements that the engine sent as it closed. */
static void finish_capture(struct bora_monitor *monitor)
{
    struct viewer *viewer = monitor->capturer;
    bora_capture_abort(&monitor->capture);
    while (viewer && send_reply(monitor, viewer, BORA_TIME_ZERO) && viewer->sent == viewer->size) {
    }
    bora_capture_read(&monitor->capture, NULL, SIZE_MAX);
}

void bora_monitor_close(struct bora_monitor *monitor)
{
    if (!monitor)
        return;
    if (monitor->stop_fd >= 0) {
        eventfd_write(monitor->stop_fd, 1);
        bora_thread_join(&monitor->thread);
        close(monitor->stop_fd);
    }
    finish_capture(monitor);
    for (unsigned i = 0; i < MOST_VIEWERS; i++)
        dismiss(monitor, &monitor->viewers[i]);
    if (monitor->listener >= 0)
        close_socket(monitor->listener);
    free(monitor);
}
