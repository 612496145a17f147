/* Follows a NIC's link and statistics, and brings it back from a reset or a stall. */
#include "pmd/dpdk/nic.h"

#include "pmd/dpdk/packet_socket.h"
#include "pmd/net/wire.h"

#include <rte_ethdev.h>
#include <sys/eventfd.h>

#define RETRY_NS (250 * BORA_MILLISECOND)
#define SETTLE_NS (100 * BORA_MILLISECOND)
#define STATISTICS_NS (500 * BORA_MILLISECOND)
#define STALLED_CHECKS 4

static void need(struct bora_nic *nic, enum bora_nic_recovery recovery)
{
    nic->needs = RTE_MAX(nic->needs, recovery);
}

static void read_events(struct bora_device *device, struct bora_nic *nic)
{
    eventfd_t events;
    eventfd_read(device->event_fd, &events);
    bool reset = atomic_exchange_explicit(&nic->was_reset, false, memory_order_relaxed);
    bool removed = atomic_exchange_explicit(&nic->was_removed, false, memory_order_relaxed);
    if ((reset || removed) && !nic->needs)
        bora_fail(&device->status.trouble, 0, "the NIC has been reset, and is being set up again");
    if (reset || removed)
        need(nic, removed ? BORA_NIC_PROBE : BORA_NIC_RESET);
}

static bora_time watch_link(struct bora_device *device, struct bora_nic *nic, bora_time now)
{
    unsigned events = atomic_exchange_explicit(&nic->link_events, 0, memory_order_relaxed);
    bool was_up = bora_device_link_up(device);
    bora_time next = bora_device_watch_link(device, now);
    bool is_up = bora_device_link_up(device);
    /* A link that went and came between two looks may lead to another switch port. */
    device->status.link_ups += was_up && is_up && events > 1;
    /* The NIC would send what it was last given whenever the link returned. */
    if (was_up && !is_up && !device->quirks->drops_without_link)
        need(nic, BORA_NIC_RESTART);
    return next;
}

/* Some resets and hangs raise no event, and show only as a ring that stays full. */
static void watch_for_stall(struct bora_device *device, struct bora_nic *nic, uint64_t sent)
{
    uint64_t refusals = 0;
    for (unsigned i = 0; i < device->queue_count; i++)
        refusals += bora_counter_read(&device->queues[i].refusals);
    bool stalled = refusals != nic->refusals && sent == nic->sent && bora_device_link_up(device);
    nic->stalled_checks = stalled ? nic->stalled_checks + 1 : 0;
    nic->refusals = refusals;
    nic->sent = sent;
    if (nic->stalled_checks < STALLED_CHECKS)
        return;
    nic->stalled_checks = 0;
    bora_fail(&device->status.trouble, 0, "the NIC has stopped sending, and is being reset");
    need(nic, BORA_NIC_RESET);
}

static void read_statistics(struct bora_device *device, struct bora_nic *nic)
{
    if (device->packet_fd >= 0)
        device->status.missed += bora_packet_socket_missed(device->packet_fd);
    struct rte_eth_stats statistics;
    bool known = rte_eth_stats_get(device->id, &statistics) == 0;
    watch_for_stall(device, nic, known ? statistics.opackets : nic->sent);
    if (!known)
        return;
    /* The statistics start from 0 again after a reset. */
    uint64_t missed = statistics.imissed + statistics.ierrors;
    device->status.missed += missed >= nic->missed ? missed - nic->missed : missed;
    nic->missed = missed;
}

static void recover(struct bora_device *device, struct bora_nic *nic, bora_time now)
{
    struct bora_error failure;
    int result = bora_nic_recover(device, nic->needs, &failure);
    if (result == 0) {
        nic->needs = BORA_NIC_NOTHING;
        nic->just_started = true;
        *device->status.outage.text = '\0';
        return;
    }
    need(nic, BORA_NIC_RESET);
    nic->retry_at = bora_after(now, RETRY_NS);
    struct bora_error outage;
    bora_fail(&outage, 0, "%s; Bora keeps trying%s", failure.text,
              device->quirks->virtual_function
                  ? ". See that the physical function's interface is up, on the host"
                  : ", and 'dmesg' may say more");
    if (strcmp(outage.text, device->status.outage.text) != 0)
        device->status.trouble = device->status.outage = outage;
}

bora_time bora_nic_watch(struct bora_device *device, bora_time now)
{
    struct bora_nic *nic = device->driver_state;
    read_events(device, nic);
    /* Each recovery is a call of its own, so that the link is known to be down before it begins. */
    if (nic->needs && bora_device_link_up(device)) {
        bora_device_set_link(device, false);
        return now;
    }
    if (nic->needs) {
        if (bora_reached(now, nic->retry_at))
            recover(device, nic, now);
        return nic->needs ? nic->retry_at : now;
    }
    /* Turning PAUSE frames off negotiates the link anew. If that were taken for a lost link, each
     * restart would lead to another. */
    if (nic->just_started)
        nic->retry_at = device->quirks->pauses ? bora_after(now, SETTLE_NS) : now;
    nic->just_started = false;
    if (bora_before(now, nic->retry_at))
        return nic->retry_at;
    bora_time next = watch_link(device, nic, now);
    if (!nic->needs && bora_reached(now, nic->statistics_at)) {
        read_statistics(device, nic);
        nic->statistics_at = bora_after(now, STATISTICS_NS);
    }
    return nic->needs ? now : next;
}
