#include "pmd/multi/port.h"

#include "pmd/multi/queue.h"
#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define EVENTS_PER_CALL 16

/* What an event is about: a member's queue, or in place of a queue its upkeep. */
#define UPKEEP BORA_MAX_QUEUES
#define SOURCE(member, queue) ((member) << 8 | (queue))

struct bundle {
    struct bora_port base;
    int fd; /* an epoll instance, for control */
    unsigned costly;
    bool heeding;
    bora_time due[BORA_MAX_MEMBERS];
    size_t size;
    struct bora_multi_queue queues[];
};

static void unbind_first(struct bora_port *base, unsigned count, uint16_t udp_port)
{
    for (unsigned i = 0; i < count; i++)
        base->members[i]->ops->unbind(base->members[i], udp_port);
}

static int bind_port(struct bora_port *base, uint16_t udp_port, struct bora_error *error)
{
    for (unsigned i = 0; i < base->member_count; i++) {
        int result = base->members[i]->ops->bind(base->members[i], udp_port, error);
        if (result < 0) {
            unbind_first(base, i, udp_port);
            return result;
        }
    }
    return 0;
}

static void unbind_port(struct bora_port *base, uint16_t udp_port)
{
    unbind_first(base, base->member_count, udp_port);
}

static void leave_first(struct bora_port *base, unsigned count, struct bora_address group)
{
    for (unsigned i = 0; i < count; i++)
        if (base->members[i]->multicast)
            base->members[i]->ops->leave(base->members[i], group);
}

static int join(struct bora_port *base, struct bora_address group, struct bora_error *error)
{
    for (unsigned i = 0; i < base->member_count; i++) {
        struct bora_port *member = base->members[i];
        int result = member->multicast ? member->ops->join(member, group, error) : 0;
        if (result < 0) {
            leave_first(base, i, group);
            return result;
        }
    }
    return 0;
}

static void leave(struct bora_port *base, struct bora_address group)
{
    leave_first(base, base->member_count, group);
}

static void steer(struct bora_port *base, struct bora_address to, unsigned queue)
{
    for (unsigned i = 0; i < base->member_count; i++)
        bora_port_steer(base->members[i], to, queue);
}

static enum bora_reach reach(const struct bora_port *base, uint32_t ip)
{
    enum bora_reach best = BORA_REACH_NONE;
    for (unsigned i = 0; i < base->member_count; i++) {
        enum bora_reach own = base->members[i]->ops->reach(base->members[i], ip);
        best = own > best ? own : best;
    }
    return best;
}

/* Sets the fields that follow from the members'. */
static void sum_up(struct bora_port *base)
{
    base->ip = 0;
    base->max_datagram = UINT32_MAX;
    base->link_up = false;
    base->link_ups = 0;
    for (unsigned i = 0; i < base->member_count; i++) {
        const struct bora_port *member = base->members[i];
        if (!base->ip && !member->neighbourly)
            base->ip = member->ip;
        if (member->max_datagram < base->max_datagram)
            base->max_datagram = member->max_datagram;
        base->link_up |= member->link_up;
        base->link_ups += member->link_ups;
    }
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct bundle *bundle = (struct bundle *)base;
    struct epoll_event events[EVENTS_PER_CALL];
    int ready = epoll_wait(bundle->fd, events, EVENTS_PER_CALL, 0);
    for (int i = 0; i < ready; i++) {
        unsigned member = events[i].data.u32 >> 8, queue = events[i].data.u32 & 255;
        if (queue == UPKEEP)
            bundle->due[member] = now;
        else
            bora_multi_queue_mark_ready(&bundle->queues[queue], 1u << member);
    }
    bora_time due = BORA_NEVER;
    for (unsigned i = 0; i < base->member_count; i++) {
        struct bora_port *member = base->members[i];
        if (bora_reached(now, bundle->due[i]))
            bundle->due[i] = member->ops->maintain(member, now);
        due = bora_earlier(bundle->due[i], due);
    }
    sum_up(base);
    return due;
}

static int maintain_fd(const struct bora_port *base)
{
    return ((const struct bundle *)base)->fd;
}

static bool watch(struct bundle *bundle, int operation, int fd, uint32_t events, uint32_t source)
{
    return epoll_ctl(bundle->fd, operation, fd,
                     &(struct epoll_event){.events = events, .data.u32 = source}) == 0;
}

/* A member that its queues leave alone is watched by control. One that cannot be stays polled. */
static void rest(struct bundle *bundle, bool resting)
{
    for (unsigned queue = 0; queue < bundle->base.queue_count; queue++) {
        unsigned watched = 0;
        for (unsigned left = bundle->costly; left; left &= left - 1) {
            unsigned member = (unsigned)__builtin_ctz(left);
            if (watch(bundle, resting ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
                      bundle->base.members[member]->queues[queue]->fd, EPOLLIN | EPOLLET,
                      SOURCE(member, queue)) &&
                resting)
                watched |= 1u << member;
        }
        atomic_store_explicit(&bundle->queues[queue].resting, watched, memory_order_relaxed);
        bora_multi_queue_mark_ready(&bundle->queues[queue], watched); /* they may hold datagrams */
    }
}

static void poll_networks(struct bora_port *base, bool heed)
{
    struct bundle *bundle = (struct bundle *)base;
    if (bundle->heeding != heed)
        rest(bundle, !heed);
    bundle->heeding = heed;
}

static void close_members(struct bora_port *const *members, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        members[i]->ops->close(members[i]);
}

static void close_port(struct bora_port *base)
{
    struct bundle *bundle = (struct bundle *)base;
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_multi_queue_destroy(&bundle->queues[i]);
    close_members(base->members, base->member_count);
    if (bundle->fd >= 0)
        close(bundle->fd);
    bora_memory_unmap(bundle, bundle->size);
}

static void add_member(struct bora_port *base, struct bora_port *member)
{
    size_t used = strlen(base->name);
    snprintf(base->name + used, sizeof base->name - used, "%s%.100s", used ? "+" : "",
             member->name);
    if (member->ip6)
        base->ip6 = member->ip6;
    base->multicast |= member->multicast;
    base->sorts_by_port |= member->sorts_by_port;
    base->members[base->member_count++] = member;
}

static bool set_up(struct bundle *bundle, unsigned queue_count)
{
    struct bora_port *base = &bundle->base;
    if ((bundle->fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return false;
    for (unsigned i = 0; i < base->member_count; i++) {
        const struct bora_port *member = base->members[i];
        if (member->ops->maintain_fd &&
            !watch(bundle, EPOLL_CTL_ADD, member->ops->maintain_fd(member), EPOLLIN,
                   SOURCE(i, UPKEEP)))
            return false;
    }
    for (unsigned i = 0; i < queue_count; i++) {
        base->queues[base->queue_count++] = &bundle->queues[i].base;
        if (!bora_multi_queue_init(&bundle->queues[i], base, i))
            return false;
    }
    rest(bundle, true);
    return true;
}

int bora_multi_open(struct bora_port *const *members, unsigned count, unsigned costly,
                    struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port,     unbind_port, join,       leave,
                                             reach,         maintain,    close_port, maintain_fd,
                                             poll_networks, steer};
    size_t size = sizeof(struct bundle) + members[0]->queue_count * sizeof(struct bora_multi_queue);
    struct bundle *bundle = bora_memory_map(size);
    if (!bundle) {
        close_members(members, count);
        return bora_fail(error, -ENOMEM, "out of memory");
    }
    bundle->base = (struct bora_port){.ops = &ops};
    bundle->costly = costly;
    bundle->size = size;
    for (unsigned i = 0; i < count; i++)
        add_member(&bundle->base, members[i]);
    sum_up(&bundle->base);
    if (set_up(bundle, members[0]->queue_count)) {
        *opened = &bundle->base;
        return 0;
    }
    int result = bora_fail_errno(error, "%s: cannot watch the ports", bundle->base.name);
    close_port(&bundle->base);
    return result;
}
