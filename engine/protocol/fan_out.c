/* Readers at one unicast address share a copy, and so do all who have a multicast group that stands
 * for two such addresses or more. */
#include "engine/protocol/writer_parts.h"

#define MAX_GROUPS 8 /* readers of further groups get unicast */

struct group {
    struct bora_address address;
    struct bora_address last_member;
    unsigned members;
    bool planned;
};

static struct group *group_of(struct group *groups, const struct bora_reader_proxy *proxy)
{
    for (unsigned i = 0; proxy->multicast.ip && i < MAX_GROUPS; i++) {
        if (!groups[i].address.ip)
            groups[i].address = proxy->multicast;
        if (bora_address_equal(groups[i].address, proxy->multicast))
            return &groups[i];
    }
    return NULL;
}

static bool is_served_apart(const struct bora_reader_proxy *proxy)
{
    return bora_linked(&proxy->follower_link);
}

/* A best-effort reader that saw new data would drop the history that it is being sent. So while one
 * is catching up, every copy names its reader. */
static bool anyone_is_catching_up(struct bora_stateful_writer *writer)
{
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->followers, follower_link) {
        if (!proxy->local)
            return true;
    }
    return false;
}

void bora_fan_out_plan(struct bora_stateful_writer *writer)
{
    struct group groups[MAX_GROUPS] = {0};
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        struct group *group = group_of(groups, proxy);
        if (group && !bora_address_equal(group->last_member, proxy->unicast)) {
            group->last_member = proxy->unicast;
            group->members++;
        }
    }

    bool directed = anyone_is_catching_up(writer);
    struct bora_reader_proxy **end = &writer->targets;
    struct bora_address last_unicast = {0};
    unsigned widest = 0;
    writer->widest_group = (struct bora_address){0};
    BORA_LIST_EACH(struct bora_reader_proxy, proxy, &writer->proxies, link) {
        struct group *group = directed ? NULL : group_of(groups, proxy);
        proxy->in_group =
            group && (group->members >= 2 || writer->multicast_use == BORA_MULTICAST_ALWAYS);
        if (is_served_apart(proxy))
            continue;
        if (proxy->in_group) {
            if (group->members > widest) {
                widest = group->members;
                writer->widest_group = group->address;
            }
            if (group->planned)
                continue;
            group->planned = true;
            proxy->target = group->address;
        } else {
            if (!directed && bora_address_equal(proxy->unicast, last_unicast))
                continue;
            proxy->target = last_unicast = proxy->unicast;
        }
        *end = proxy;
        end = &proxy->next_target;
    }
    *end = NULL;
    writer->targets_directed = directed;
    writer->targets_stale = false;
}
