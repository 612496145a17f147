#include "engine/protocol/stateful_writer.h"
#include "engine/protocol/writer_keep_last.h"

static bool is_running(const struct bora_running_writers *running, const uint8_t *guid)
{
    for (size_t i = 0; running && i < running->count; i++)
        if (memcmp(&running->guids[i], guid, BORA_GUID_SIZE) == 0)
            return true;
    return false;
}

/* The instance's newest change decides, since the older ones might arrive after it. */
static bool is_left_out(const struct bora_reader_proxy *proxy, const struct bora_change *change)
{
    struct bora_trie_node **slot =
        bora_trie_slot(&proxy->writer->history.instances, change->instance.key);
    const struct bora_change *newest = *slot ? bora_keep_last_newest(slot) : change;
    return newest->sequence >= proxy->live_from || !(newest->traits & BORA_HAS_ORIGINAL) ||
           is_running(proxy->running_writers,
                      bora_identities_at(newest->payload + bora_change_identities_offset(newest))
                          .original);
}

struct bora_change *bora_first_stored_change(const struct bora_reader_proxy *proxy,
                                             struct bora_change *change)
{
    for (; change && change->sequence < proxy->live_from; change = change->next)
        if (!is_left_out(proxy, change))
            return change;
    return NULL;
}
