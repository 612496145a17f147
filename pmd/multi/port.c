#include "pmd/multi/port.h"

#include "pmd/multi/queue.h"
#include "pmd/os/fd.h"
#include "pmd/os/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define EVENTS_PER_CALL 16

/* What an event is about: a member's queue, or in place of a queue its maintenance. */
#define MAINTENANCE BORA_MAX_QUEUES
#define SOURCE(member, queue) ((member) << 8 | (queue))

struct multi {
    struct bora_port base; /* its `maintain_fd` is an epoll instance */
    unsigned costly;
    bool polls_networks;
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
        if (!base->ip && !member->host_local)
            base->ip = member->ip;
        if (member->max_datagram < base->max_datagram)
            base->max_datagram = member->max_datagram;
        base->link_up |= member->link_up;
        base->link_ups += member->link_ups;
    }
}

static bora_time maintain(struct bora_port *base, bora_time now)
{
    struct multi *multi = (struct multi *)base;
    struct epoll_event events[EVENTS_PER_CALL];
    int ready = epoll_wait(multi->base.maintain_fd, events, EVENTS_PER_CALL, 0);
    for (int i = 0; i < ready; i++) {
        unsigned member = events[i].data.u32 >> 8, queue = events[i].data.u32 & 255;
        if (queue == MAINTENANCE)
            multi->due[member] = now;
        else
            bora_multi_queue_mark_ready(&multi->queues[queue], 1u << member);
    }
    bora_time due = BORA_NEVER;
    for (unsigned i = 0; i < base->member_count; i++) {
        struct bora_port *member = base->members[i];
        if (bora_reached(now, multi->due[i]))
            multi->due[i] = member->ops->maintain(member, now);
        due = bora_earlier(multi->due[i], due);
    }
    sum_up(base);
    return due;
}

/* While costly members rest, queues do not poll them, and control watches their descriptors. A
 * member that cannot be watched stays polled. */
static void set_resting(struct multi *multi, bool resting)
{
    for (unsigned queue = 0; queue < multi->base.queue_count; queue++) {
        unsigned watched = 0;
        for (unsigned left = multi->costly; left; left &= left - 1) {
            unsigned member = (unsigned)__builtin_ctz(left);
            if (bora_epoll_ctl(multi->base.maintain_fd, resting ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
                               multi->base.members[member]->queues[queue]->fd, EPOLLIN | EPOLLET,
                               SOURCE(member, queue)) &&
                resting)
                watched |= 1u << member;
        }
        atomic_store_explicit(&multi->queues[queue].resting, watched, memory_order_relaxed);
        bora_multi_queue_mark_ready(&multi->queues[queue], watched); /* they may hold datagrams */
    }
}

static void poll_networks(struct bora_port *base, bool wanted)
{
    struct multi *multi = (struct multi *)base;
    if (multi->polls_networks != wanted)
        set_resting(multi, !wanted);
    multi->polls_networks = wanted;
}

static void close_members(struct bora_port *const *members, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        members[i]->ops->close(members[i]);
}

static void close_port(struct bora_port *base)
{
    struct multi *multi = (struct multi *)base;
    for (unsigned i = 0; i < base->queue_count; i++)
        bora_multi_queue_destroy(&multi->queues[i]);
    close_members(base->members, base->member_count);
    bora_fd_close(multi->base.maintain_fd);
    bora_memory_unmap(multi, multi->size);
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

static bool set_up(struct multi *multi, unsigned queue_count)
{
    struct bora_port *base = &multi->base;
    if ((multi->base.maintain_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return false;
    for (unsigned i = 0; i < base->member_count; i++) {
        const struct bora_port *member = base->members[i];
        if (member->maintain_fd >= 0 &&
            !bora_epoll_ctl(multi->base.maintain_fd, EPOLL_CTL_ADD, member->maintain_fd, EPOLLIN,
                            SOURCE(i, MAINTENANCE)))
            return false;
    }
    for (unsigned i = 0; i < queue_count; i++) {
        base->queues[base->queue_count++] = &multi->queues[i].base;
        if (!bora_multi_queue_init(&multi->queues[i], base, i))
            return false;
    }
    set_resting(multi, true);
    return true;
}

int bora_multi_open(struct bora_port *const *members, unsigned count, unsigned costly,
                    struct bora_port **opened, struct bora_error *error)
{
    static const struct bora_port_ops ops = {bind_port, unbind_port, join,          leave, reach,
                                             maintain,  close_port,  poll_networks, steer};
    size_t size = sizeof(struct multi) + members[0]->queue_count * sizeof(struct bora_multi_queue);
    struct multi *multi = bora_memory_map(size);
    if (!multi) {
        close_members(members, count);
        return bora_fail(error, -ENOMEM, "out of memory");
    }
    multi->base = (struct bora_port){.ops = &ops};
    multi->costly = costly;
    multi->size = size;
    for (unsigned i = 0; i < count; i++)
        add_member(&multi->base, members[i]);
    sum_up(&multi->base);
    int result = set_up(multi, members[0]->queue_count)
                     ? 0
                     : bora_fail_errno(error, "%s: cannot watch the ports", multi->base.name);
    return bora_port_finish_open(&multi->base, result, opened);
}
