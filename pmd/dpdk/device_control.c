#include "pmd/dpdk/device_control.h"

#include "pmd/net/wire.h"
#include "pmd/os/fd.h"
#include "pmd/os/mutex.h"
#include "pmd/os/numa.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#define REQUEST_WAIT_NS (20 * BORA_MILLISECOND)
#define READ_NS (100 * BORA_MILLISECOND)
#define USE_CHECK_NS (500 * BORA_MILLISECOND)

/* The driver's side. */

static bool has_filters(const struct bora_device_control *control)
{
    return bora_device_is_running(control->device) && control->starts == control->device->starts;
}

/* Brings the filters up to date with all that has been asked for. */
static void serve(struct bora_device_control *control)
{
    struct bora_device *device = control->device;
    pthread_mutex_lock(&control->lock);
    struct bora_steering_requests steered = control->steered;
    uint64_t requests = control->requests;
    pthread_mutex_unlock(&control->lock);
    if (has_filters(control)) {
        /* A virtual device's filter is opened to all multicast, once. */
        if (device->hardware)
            bora_multicast_filter_follow(&control->filter, device, &control->host->groups);
        bora_steering_follow(&control->steering, &steered);
    }
    pthread_mutex_lock(&control->lock);
    control->requests_served = requests;
    pthread_cond_signal(&control->served);
    pthread_mutex_unlock(&control->lock);
}

/* A device forgets its filters each time that it starts. */
static int set_up_filters(struct bora_device_control *control, struct bora_error *error)
{
    struct bora_device *device = control->device;
    control->starts = device->starts;
    bora_multicast_filter_reset(&control->filter, device);
    int result = bora_steering_open(&control->steering, device, control->host->subnet.ip, error);
    serve(control);
    return result;
}

static void publish(struct bora_device_control *control)
{
    struct bora_device *device = control->device;
    struct bora_device_status *status = &control->status;
    pthread_mutex_lock(&control->lock);
    bool changed =
        status->link_up != device->status.link_up || status->link_ups != device->status.link_ups;
    struct bora_error unread = status->trouble;
    *status = device->status;
    if (*unread.text) { /* a newer warning waits until control has read this one */
        status->trouble = unread;
    } else if (*status->trouble.text) {
        *device->status.trouble.text = '\0';
        changed = true;
    }
    pthread_mutex_unlock(&control->lock);
    if (changed && control->status_fd >= 0)
        eventfd_write(control->status_fd, 1);
}

static bora_time maintain(struct bora_device_control *control, bora_time now)
{
    struct bora_device *device = control->device;
    bora_time next = bora_device_maintain(device, now);
    if (bora_device_is_running(device) && !has_filters(control))
        set_up_filters(control, &device->status.trouble);
    if (has_filters(control) && bora_reached(now, control->use_check_at)) {
        control->use_check_at = bora_after(now, USE_CHECK_NS);
        if (bora_steering_follow_kernel(&control->steering))
            serve(control);
    }
    publish(control);
    return next;
}

static bool is_stopping(struct bora_device_control *control)
{
    pthread_mutex_lock(&control->lock);
    bool stopping = control->stopping;
    pthread_mutex_unlock(&control->lock);
    return stopping;
}

static void *run(void *argument)
{
    struct bora_device_control *control = argument;
    struct pollfd sources[] = {{.fd = control->request_fd, .events = POLLIN},
                               {.fd = control->device->event_fd, .events = POLLIN}};
    bora_time due = BORA_TIME_ZERO;
    for (;;) {
        eventfd_t requests;
        bool requested = eventfd_read(control->request_fd, &requests) == 0;
        if (is_stopping(control))
            return NULL;
        if (requested)
            serve(control);
        if (sources[1].revents || bora_reached(bora_now(), due))
            due = maintain(control, bora_now());
        bora_time now = bora_now();
        struct timespec pause = bora_timespec(bora_time_left(now, due));
        ppoll(sources, RTE_DIM(sources), &pause, NULL);
    }
}

/* Control's side. */

int bora_device_control_open(struct bora_device_control *control, struct bora_device *device,
                             const struct bora_host *host, struct bora_error *error)
{
    control->device = device;
    control->host = host;
    control->status_fd = control->request_fd = -1;
    bora_mutex_init(&control->lock); /* control may be a real-time thread */
    pthread_cond_init(&control->served, NULL);
    return set_up_filters(control, error);
}

int bora_device_control_start(struct bora_device_control *control, struct bora_error *error)
{
    if (!control->device->hardware)
        return 0;
    maintain(control, bora_now());
    if ((control->status_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 ||
        (control->request_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 ||
        (errno = bora_eal_create_thread(&control->thread, run, control, false)))
        return bora_fail_errno(error, "cannot make a thread to watch the NIC");
    control->has_thread = true;
    pthread_setname_np(control->thread, "bora-nic");
    return 0;
}

void bora_device_control_close(struct bora_device_control *control)
{
    if (!control->device)
        return;
    if (control->has_thread) {
        pthread_mutex_lock(&control->lock);
        control->stopping = true;
        pthread_mutex_unlock(&control->lock);
        eventfd_write(control->request_fd, 1);
        pthread_join(control->thread, NULL);
    }
    if (has_filters(control))
        bora_steering_close(&control->steering);
    bora_fd_close(control->status_fd);
    bora_fd_close(control->request_fd);
    pthread_cond_destroy(&control->served);
    pthread_mutex_destroy(&control->lock);
}

/* A reader is announced as soon as its group is joined, so the filter is worth a short wait; but
 * not while the thread has yet to serve an earlier request. */
static void post_request(struct bora_device_control *control)
{
    if (!control->has_thread) {
        bool had_no_policy = bora_numa_is_unset();
        serve(control);
        bora_numa_leave(had_no_policy);
        return;
    }
    struct timespec limit = bora_timespec(bora_after(bora_now(), REQUEST_WAIT_NS).ns);
    pthread_mutex_lock(&control->lock);
    bool waiting = control->requests++ == control->requests_served;
    eventfd_write(control->request_fd, 1);
    while (waiting && control->requests != control->requests_served)
        waiting =
            pthread_cond_clockwait(&control->served, &control->lock, CLOCK_MONOTONIC, &limit) == 0;
    pthread_mutex_unlock(&control->lock);
}

void bora_device_control_follow_groups(struct bora_device_control *control)
{
    if (control->device->hardware)
        post_request(control);
}

void bora_device_control_steer(struct bora_device_control *control, struct bora_address to,
                               unsigned queue)
{
    struct bora_steering_requests *steered = &control->steered;
    if (control->device->queue_count == 1 || steered->count == BORA_STEERING_RULES ||
        bora_steering_find(steered, to) >= 0)
        return;
    pthread_mutex_lock(&control->lock);
    steered->list[steered->count++] = (struct bora_steering_request){to, queue};
    pthread_mutex_unlock(&control->lock);
    post_request(control);
}

void bora_device_control_unsteer(struct bora_device_control *control, struct bora_address to)
{
    struct bora_steering_requests *steered = &control->steered;
    int index = bora_steering_find(steered, to);
    if (index < 0)
        return;
    pthread_mutex_lock(&control->lock);
    steered->list[index] = steered->list[--steered->count];
    pthread_mutex_unlock(&control->lock);
    post_request(control);
}

bora_time bora_device_control_read(struct bora_device_control *control, bora_time now, bool warn,
                                   struct bora_device_status *status)
{
    bora_time next = bora_after(now, READ_NS);
    eventfd_t changed;
    if (control->has_thread)
        eventfd_read(control->status_fd, &changed);
    else
        next = maintain(control, now);
    pthread_mutex_lock(&control->lock);
    *status = control->status;
    if (warn)
        *control->status.trouble.text = '\0';
    pthread_mutex_unlock(&control->lock);
    return next;
}
