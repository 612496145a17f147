#include "pmd/dpdk/device_control.h"

#include "pmd/net/wire.h"
#include "pmd/os/numa.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define PATIENCE_NS (20 * BORA_MILLISECOND)
#define READ_NS (100 * BORA_MILLISECOND)
#define USE_CHECK_NS (500 * BORA_MILLISECOND)

/* The driver's side. */

static bool has_filters(const struct bora_device_control *maintenance)
{
    return bora_device_is_running(maintenance->device) &&
           maintenance->starts == maintenance->device->starts;
}

/* Brings the filters up to date with all that has been asked for. */
static void serve(struct bora_device_control *maintenance)
{
    struct bora_device *device = maintenance->device;
    pthread_mutex_lock(&maintenance->lock);
    struct bora_steering_requests wishes = maintenance->wishes;
    uint64_t requests = maintenance->requests;
    pthread_mutex_unlock(&maintenance->lock);
    if (has_filters(maintenance)) {
        /* A virtual device's filter is opened to all multicast, once. */
        if (device->hardware)
            bora_multicast_filter_follow(&maintenance->filter, device, &maintenance->host->groups);
        bora_steering_follow(&maintenance->steering, &wishes);
    }
    pthread_mutex_lock(&maintenance->lock);
    maintenance->requests_served = requests;
    pthread_cond_signal(&maintenance->served);
    pthread_mutex_unlock(&maintenance->lock);
}

/* A device that has been started has forgotten them. */
static int set_up_filters(struct bora_device_control *maintenance, struct bora_error *error)
{
    struct bora_device *device = maintenance->device;
    maintenance->starts = device->starts;
    bora_multicast_filter_reset(&maintenance->filter, device);
    int result =
        bora_steering_open(&maintenance->steering, device, maintenance->host->subnet.ip, error);
    serve(maintenance);
    return result;
}

static void publish(struct bora_device_control *maintenance)
{
    struct bora_device *device = maintenance->device;
    struct bora_device_status *status = &maintenance->status;
    pthread_mutex_lock(&maintenance->lock);
    bool news =
        status->link_up != bora_device_link_up(device) || status->link_ups != device->link_ups;
    status->link_up = bora_device_link_up(device);
    status->link_ups = device->link_ups;
    status->bits_per_second = device->bits_per_second;
    status->missed = device->missed;
    status->mac = device->mac;
    status->outage = device->outage;
    if (*device->trouble.text && !*status->trouble.text) {
        status->trouble = device->trouble;
        *device->trouble.text = '\0';
        news = true;
    }
    pthread_mutex_unlock(&maintenance->lock);
    if (news && maintenance->news_fd >= 0)
        eventfd_write(maintenance->news_fd, 1);
}

static bora_time maintain(struct bora_device_control *maintenance, bora_time now)
{
    struct bora_device *device = maintenance->device;
    bora_time next = bora_device_maintain(device, now);
    if (bora_device_is_running(device) && !has_filters(maintenance))
        set_up_filters(maintenance, &device->trouble);
    if (has_filters(maintenance) && bora_reached(now, maintenance->use_check_at)) {
        maintenance->use_check_at = bora_after(now, USE_CHECK_NS);
        if (bora_steering_follow_kernel(&maintenance->steering))
            serve(maintenance);
    }
    publish(maintenance);
    return next;
}

static bool is_stopping(struct bora_device_control *maintenance)
{
    pthread_mutex_lock(&maintenance->lock);
    bool stopping = maintenance->stopping;
    pthread_mutex_unlock(&maintenance->lock);
    return stopping;
}

static void *run(void *argument)
{
    struct bora_device_control *maintenance = argument;
    struct pollfd sources[] = {{.fd = maintenance->request_fd, .events = POLLIN},
                               {.fd = maintenance->device->event_fd, .events = POLLIN}};
    bora_time due = BORA_TIME_ZERO;
    for (;;) {
        eventfd_t requests;
        bool requested = eventfd_read(maintenance->request_fd, &requests) == 0;
        if (is_stopping(maintenance))
            return NULL;
        if (requested)
            serve(maintenance);
        if (sources[1].revents || bora_reached(bora_now(), due))
            due = maintain(maintenance, bora_now());
        bora_time now = bora_now();
        struct timespec pause = bora_timespec(bora_time_left(now, due));
        ppoll(sources, RTE_DIM(sources), &pause, NULL);
    }
}

/* Control's side. */

int bora_device_control_open(struct bora_device_control *maintenance, struct bora_device *device,
                             const struct bora_host *host, struct bora_error *error)
{
    maintenance->device = device;
    maintenance->host = host;
    maintenance->news_fd = maintenance->request_fd = -1;
    pthread_mutexattr_t inheriting; /* control may be a real-time thread */
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&maintenance->lock, &inheriting);
    pthread_mutexattr_destroy(&inheriting);
    pthread_cond_init(&maintenance->served, NULL);
    return set_up_filters(maintenance, error);
}

/* Drivers spin while they wait, so the thread must not inherit a real-time priority. */
static int make_thread(struct bora_device_control *maintenance)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
    int cause = pthread_create(&maintenance->thread, &attributes, run, maintenance);
    pthread_attr_destroy(&attributes);
    return cause;
}

int bora_device_control_start(struct bora_device_control *maintenance, struct bora_error *error)
{
    if (!maintenance->device->hardware)
        return 0;
    maintain(maintenance, bora_now());
    if ((maintenance->news_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 ||
        (maintenance->request_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 ||
        (errno = make_thread(maintenance)))
        return bora_fail_errno(error, "cannot make a thread to watch the NIC");
    maintenance->has_thread = true;
    pthread_setname_np(maintenance->thread, "bora-nic");
    return 0;
}

void bora_device_control_close(struct bora_device_control *maintenance)
{
    if (!maintenance->device)
        return;
    if (maintenance->has_thread) {
        pthread_mutex_lock(&maintenance->lock);
        maintenance->stopping = true;
        pthread_mutex_unlock(&maintenance->lock);
        eventfd_write(maintenance->request_fd, 1);
        pthread_join(maintenance->thread, NULL);
    }
    if (has_filters(maintenance))
        bora_steering_close(&maintenance->steering);
    if (maintenance->news_fd >= 0)
        close(maintenance->news_fd);
    if (maintenance->request_fd >= 0)
        close(maintenance->request_fd);
    pthread_cond_destroy(&maintenance->served);
    pthread_mutex_destroy(&maintenance->lock);
}

/* A reader is announced as soon as its group is joined, so the filter is worth a short wait; but
 * not while the thread has yet to serve an earlier request. */
static void request(struct bora_device_control *maintenance)
{
    if (!maintenance->has_thread) {
        bool had_no_policy = bora_numa_is_unset();
        serve(maintenance);
        bora_numa_leave(had_no_policy);
        return;
    }
    struct timespec limit = bora_timespec(bora_after(bora_now(), PATIENCE_NS).ns);
    pthread_mutex_lock(&maintenance->lock);
    bool patient = maintenance->requests++ == maintenance->requests_served;
    eventfd_write(maintenance->request_fd, 1);
    while (patient && maintenance->requests != maintenance->requests_served)
        patient = pthread_cond_clockwait(&maintenance->served, &maintenance->lock, CLOCK_MONOTONIC,
                                         &limit) == 0;
    pthread_mutex_unlock(&maintenance->lock);
}

void bora_device_control_follow_groups(struct bora_device_control *maintenance)
{
    if (maintenance->device->hardware)
        request(maintenance);
}

void bora_device_control_steer(struct bora_device_control *maintenance, struct bora_address to,
                               unsigned queue)
{
    struct bora_steering_requests *wishes = &maintenance->wishes;
    if (maintenance->device->queue_count == 1 || wishes->count == BORA_STEERING_RULES ||
        bora_steering_find(wishes, to) >= 0)
        return;
    pthread_mutex_lock(&maintenance->lock);
    wishes->list[wishes->count++] = (struct bora_steering_request){to, queue};
    pthread_mutex_unlock(&maintenance->lock);
    request(maintenance);
}

void bora_device_control_unsteer(struct bora_device_control *maintenance, struct bora_address to)
{
    struct bora_steering_requests *wishes = &maintenance->wishes;
    int index = bora_steering_find(wishes, to);
    if (index < 0)
        return;
    pthread_mutex_lock(&maintenance->lock);
    wishes->list[index] = wishes->list[--wishes->count];
    pthread_mutex_unlock(&maintenance->lock);
    request(maintenance);
}

bora_time bora_device_control_read(struct bora_device_control *maintenance, bora_time now,
                                   bool warn, struct bora_device_status *status)
{
    bora_time next = bora_after(now, READ_NS);
    eventfd_t news;
    if (maintenance->has_thread)
        eventfd_read(maintenance->news_fd, &news);
    else
        next = maintain(maintenance, now);
    pthread_mutex_lock(&maintenance->lock);
    *status = maintenance->status;
    if (warn)
        *maintenance->status.trouble.text = '\0';
    pthread_mutex_unlock(&maintenance->lock);
    return next;
}
