/* A device's control path: the driver calls that it needs while open, for its link, its filters and
 * its recovery.
 *
 * A NIC's driver can take seconds over any of them, as when a virtual function's host is slow to
 * answer. So a NIC has a thread for them, and Bora's control thread only leaves requests and reads
 * the results. A virtual device's calls are made on the spot. These functions are for the control
 * thread. */
#pragma once

#include "pmd/dpdk/multicast_filter.h"
#include "pmd/dpdk/steering.h"
#include "pmd/net/host.h"

#include <pthread.h>

struct bora_device_control {
    struct bora_device *device;
    const struct bora_host *host;
    int status_fd; /* polls readable when the status has changed; -1 for a virtual device */
    int request_fd;
    bool has_thread;
    pthread_t thread;

    /* The thread's, once it runs. */
    struct bora_steering steering;
    struct bora_multicast_filter filter;
    uint32_t starts; /* the device's, when those two were set up */
    bora_time use_check_at;

    pthread_mutex_t lock; /* for the rest; never held across a driver call */
    pthread_cond_t served;
    uint64_t requests;
    uint64_t requests_served;
    bool stopping;
    struct bora_steering_requests steered;
    struct bora_device_status status;
};

/* On zeroed memory, which must not move. It sets up `steering` and `filter`, which may be read
 * until bora_device_control_start(). After a failure of either it must still be closed. */
int bora_device_control_open(struct bora_device_control *control, struct bora_device *device,
                             const struct bora_host *host, struct bora_error *error);
int bora_device_control_start(struct bora_device_control *control, struct bora_error *error);

/* Before the device. It waits for a driver call that is under way. */
void bora_device_control_close(struct bora_device_control *control);

/* After a change to the host's groups. It waits a little for the filter, but no more than 20 ms. */
void bora_device_control_follow_groups(struct bora_device_control *control);

/* `to` is a group, or with no `ip` a unicast UDP port. The first request for an address stands. */
void bora_device_control_steer(struct bora_device_control *control, struct bora_address to,
                               unsigned queue);
void bora_device_control_unsteer(struct bora_device_control *control, struct bora_address to);

/* Returns when to be called again. A warning is kept until a caller can `warn`. */
bora_time bora_device_control_read(struct bora_device_control *control, bora_time now, bool warn,
                                   struct bora_device_status *status);
