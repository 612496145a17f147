#include "engine/runtime/port_maintenance.h"

#include "engine/discovery/address_change.h"
#include "engine/discovery/path.h"
#include "engine/discovery/proxy_participant.h"
#include "engine/discovery/spdp.h"
#include "pmd/port/ip6.h"

static struct bora_discovery *discovery_of(struct bora_port_watcher *watcher)
{
    return BORA_CONTAINER(watcher, struct bora_port_maintenance, watcher)->discovery;
}

static void on_warning(struct bora_port_watcher *watcher, const struct bora_port *port,
                       const char *text)
{
    bora_log(discovery_of(watcher)->log, BORA_WARNING, "%s: %s", port->name, text);
}

static void on_neighbour(struct bora_port_watcher *watcher, const struct bora_port *port,
                         uint32_t ip, bool present)
{
    struct bora_discovery *discovery = discovery_of(watcher);
    struct bora_address neighbour = {.ip = ip};
    while (bora_port_member(discovery->port, neighbour.member) != port)
        neighbour.member++;
    BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
        if (present)
            bora_spdp_announce_to_neighbour(local, neighbour);
        else
            bora_lease_end_neighbour(local, neighbour);
    }
}

/* True if peers should hear from us: on a new link, or on the others in place of a lost one. */
static bool follow_link(struct bora_port_maintenance *maintenance, unsigned member)
{
    struct bora_discovery *discovery = maintenance->discovery;
    const struct bora_port *port = bora_port_member(discovery->port, member);
    bool went_down = maintenance->link_up[member] && !port->link_up;
    bool came_up = maintenance->link_ups[member] != port->link_ups;
    maintenance->link_up[member] = port->link_up;
    maintenance->link_ups[member] = port->link_ups;
    bora_link_clock_set_speed(maintenance->clock, member,
                              port->link_up ? port->bits_per_second : 0);
    if (went_down) {
        bora_log(discovery->log, BORA_INFO, "the link of %s went down", port->name);
        bora_paths_abandon(discovery, member);
    }
    if (came_up) {
        atomic_store_explicit(&maintenance->clock->links[member].own_ip, port->ip,
                              memory_order_relaxed);
        bora_log(discovery->log, BORA_INFO, "the link of %s is up, at %s", port->name,
                 bora_ip_text(port->ip6, port->ip).text);
        BORA_LIST_EACH(struct bora_local_participant, local, &discovery->participants, link) {
            bora_address_change_check(local, member);
        }
    }
    return came_up || (went_down && discovery->port->link_up);
}

static void maintain(struct bora_timer *timer, struct bora_context *context)
{
    struct bora_port_maintenance *maintenance =
        BORA_CONTAINER(timer, struct bora_port_maintenance, timer);
    struct bora_port *port = maintenance->discovery->port;
    bora_timer_set(&context->timers, timer, port->ops->maintain(port, context->now));
    bool changed = false;
    for (unsigned member = 0; member < bora_port_members(port); member++)
        changed |= follow_link(maintenance, member);
    if (changed)
        bora_discovery_links_changed(maintenance->discovery);
}

void bora_port_maintenance_start(struct bora_port_maintenance *maintenance,
                                 struct bora_discovery *discovery, struct bora_link_clock *clock)
{
    struct bora_port *port = discovery->port;
    *maintenance =
        (struct bora_port_maintenance){.fd = port->maintain_fd,
                                       .discovery = discovery,
                                       .clock = clock,
                                       .watcher = {.warn = on_warning, .neighbour = on_neighbour},
                                       .timer.fire = maintain};
    for (unsigned index = 0; index < bora_port_members(port); index++) {
        struct bora_port *member = bora_port_member(port, index);
        member->watcher = &maintenance->watcher;
        if (*member->features)
            bora_log(discovery->log, BORA_INFO, "%s is %s", member->name, member->features);
    }
    maintain(&maintenance->timer, discovery->context);
}

void bora_port_maintenance_step(struct bora_port_maintenance *maintenance)
{
    if (maintenance->fd_is_readable)
        maintain(&maintenance->timer, maintenance->discovery->context);
    maintenance->fd_is_readable = false;
}
