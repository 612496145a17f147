#include "engine/protocol/stateful_writer.h"

#define MAX_GROUPS 8 /* readers of further groups get unicast */

struct group {
    struct bora_address address;
    struct bora_address last_member;
    unsigned members;
    uint16_t max_datagram; /* that all its readers take */
    bool planned;
};

static struct group *group_of(struct group *groups, const struct bora_reader_proxy *proxy)
{
    for (unsigned i = 0; proxy->multicast.ip && i < MAX_GROUPS; i++) {
        if (!groups[i].address.ip)
            groups[i] = (struct group){proxy->multicast, .max_datagram = UINT16_MAX};
        if (bora_address_equal(groups[i].address, proxy->multicast))
            return &groups[i];
    }
    return NULL;
}

static bool is_replaying(const struct bora_reader_proxy *proxy)
{
    return bora_linked(&proxy->replay.link);
}

/* A best-effort reader that saw new data would drop the history that it is being sent. So while one
 * is catching up, every copy names its reader. */
static bool has_remote_replay(struct bora_stateful_writer *writer)
{
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->replays, replay.link) {
        if (!proxy->local)
            return true;
    }
    return false;
}

/* Multicast is safe only if all who may hear a group need the same encoding and variant. */
static bool groups_are_safe(struct bora_stateful_writer *writer)
{
    const struct bora_reader_proxy *first = NULL;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (!proxy->hears_a_group && !proxy->multicast.ip)
            continue;
        if (first && (first->encoding != proxy->encoding || first->variants != proxy->variants))
            return false;
        first = proxy;
    }
    return true;
}

static void compile_plan(struct bora_reader_proxy *proxy, struct bora_address address,
                         uint16_t size)
{
    const struct bora_stateful_writer *writer = proxy->writer;
    proxy->target_size = size;
    bora_send_plan_compile(
        &proxy->plan, (struct bora_target){
                          writer->origin, address, writer->fan_out.directed ? &proxy->guid : NULL,
                          proxy->credit, proxy->variants, writer->unpacked, .max_datagram = size});
    if (writer->fragment_sizing.limit != UINT32_MAX) /* a plan packs whatever fits its datagram */
        proxy->plan.room = 0;
}

BORA_NOINLINE void bora_fan_out_plan(struct bora_stateful_writer *writer,
                                     const struct bora_context *context)
{
    struct group groups[MAX_GROUPS] = {0};
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        struct group *group = group_of(groups, proxy);
        if (group)
            group->max_datagram = (uint16_t)bora_min(group->max_datagram, proxy->multicast_size);
        if (group && !bora_address_equal(group->last_member, proxy->unicast)) {
            group->last_member = proxy->unicast;
            group->members++;
        }
    }

    bool directed = writer->fan_out.directed =
        has_remote_replay(writer) || !groups_are_safe(writer);
    struct bora_reader_proxy **end = &writer->fan_out.targets;
    struct bora_reader_proxy *last_unicast = NULL;
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        struct group *group = directed ? NULL : group_of(groups, proxy);
        proxy->in_group =
            group && (group->members >= 2 || writer->multicast_use == BORA_MULTICAST_ALWAYS);
        proxy->target_size = proxy->in_group ? group->max_datagram : proxy->unicast_size;
        if (is_replaying(proxy) || proxy->stored_only)
            continue;
        if (proxy->in_group) {
            if (group->planned)
                continue;
            group->planned = true;
            compile_plan(proxy, group->address, proxy->target_size);
        } else {
            if (!proxy->unicast.ip)
                continue;
            if (!directed && last_unicast &&
                bora_address_equal(proxy->unicast, last_unicast->unicast)) {
                /* Participants that share a socket are probed apart, so take the smaller size. */
                compile_plan(last_unicast, proxy->unicast,
                             (uint16_t)bora_min(last_unicast->target_size, proxy->unicast_size));
                continue;
            }
            compile_plan(proxy, proxy->unicast, proxy->target_size);
            last_unicast = proxy;
        }
        *end = proxy;
        end = &proxy->next_target;
    }
    *end = NULL;
    writer->fan_out.lossless = true;
    for (const struct bora_reader_proxy *proxy = writer->fan_out.targets; proxy;
         proxy = proxy->next_target)
        writer->fan_out.lossless &= bora_tx_is_lossless(&context->tx, proxy->plan.target.address);
    writer->fan_out.stale = false;
}

/* The link in the list of targets that points to the proxy, or else the last, which is NULL. */
static struct bora_reader_proxy **find_target(struct bora_stateful_writer *writer,
                                              const struct bora_reader_proxy *proxy)
{
    struct bora_reader_proxy **link = &writer->fan_out.targets;
    while (*link && *link != proxy)
        link = &(*link)->next_target;
    return link;
}

/* When a target's reader leaves, another reader at that address, to hold the plan instead. */
static struct bora_reader_proxy *find_replacement(struct bora_stateful_writer *writer,
                                                  struct bora_address target)
{
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        if (!is_replaying(proxy) && !proxy->stored_only &&
            (bora_address_equal(proxy->unicast, target) ||
             bora_address_equal(proxy->multicast, target)) &&
            !*find_target(writer, proxy))
            return proxy;
    }
    return NULL;
}

void bora_fan_out_remove(struct bora_stateful_writer *writer, struct bora_reader_proxy *proxy)
{
    writer->fan_out.stale = true;
    if (!writer->batch_started) {
        writer->fan_out.targets = NULL;
        return;
    }
    struct bora_reader_proxy **link = find_target(writer, proxy);
    if (!*link)
        return;
    struct bora_reader_proxy *replacement =
        writer->fan_out.directed ? NULL : find_replacement(writer, proxy->plan.target.address);
    if (replacement) {
        compile_plan(replacement, proxy->plan.target.address, proxy->target_size);
        replacement->next_target = proxy->next_target;
    }
    *link = replacement ? replacement : proxy->next_target;
    if (writer->batch_target != proxy)
        return;
    writer->batch_target = *link;
    if (!replacement) {
        writer->batch_change = writer->batch;
        writer->batch_fragments_sent = 0;
    }
}

bool bora_stateful_writer_sends_to(const struct bora_stateful_writer *writer, uint32_t ip)
{
    const struct bora_reader_proxy *proxy = writer->fan_out.targets;
    while (proxy && proxy->plan.target.address.ip != ip)
        proxy = proxy->next_target;
    return proxy != NULL;
}
