#include "engine/discovery/type_service.h"

#include "engine/discovery/builtin_sample.h"
#include "engine/discovery/local_endpoint.h"
#include "engine/discovery/proxy_participant.h"

#define MAX_UNSENT (8u << 20) /* bytes, for one built-in writer */

static struct bora_key key_of(const struct bora_local_endpoint *local)
{
    return (struct bora_key){{(uintptr_t)local->endpoint.type.own}};
}

static struct bora_trie_node **slot_of(const struct bora_local_endpoint *local)
{
    return bora_trie_slot(&local->participant->type_lookups.own_by_address, key_of(local));
}

bool bora_type_service_offer(struct bora_local_endpoint *local)
{
    struct bora_type_lookups *lookups = &local->participant->type_lookups;
    if (!local->endpoint.type.own)
        return true;
    struct bora_trie_node **slot = slot_of(local);
    if (!*slot) {
        struct bora_own_type *own = calloc(1, sizeof *own);
        if (!own)
            return false;
        own->information = local->endpoint.type.own;
        own->node.key = key_of(local);
        bora_trie_put(slot, &own->node);
        bora_list_append(&lookups->own_types, &own->link);
    }
    BORA_CONTAINER(*slot, struct bora_own_type, node)->endpoints++;
    return true;
}

void bora_type_service_withdraw(struct bora_local_endpoint *local)
{
    struct bora_trie_node **slot = slot_of(local);
    struct bora_own_type *own = *slot ? BORA_CONTAINER(*slot, struct bora_own_type, node) : NULL;
    if (!own || --own->endpoints)
        return;
    bora_trie_remove(slot);
    bora_unlink(&own->link);
    free(own);
}

bool bora_type_service_answer(struct bora_proxy_participant *peer,
                              const struct bora_sample *request)
{
    struct bora_local_participant *local = peer->local;
    struct bora_proxy_participant *recipient = bora_builtin_reader_owner(peer, BORA_TYPE_REPLIES);
    struct bora_change *reply = NULL;
    if (recipient && !local->discovery->types->answer(request->payload, request->size,
                                                      &local->metatraffic.prefix,
                                                      &local->type_lookups.own_types, &reply))
        return false;
    if (reply)
        bora_type_service_send(recipient, BORA_TYPE_REPLIES, reply);
    return true;
}

/* The change waits until the reader has answered a heartbeat. A volatile reader may skip whatever
 * was written before that, and some stacks ask for a type only once. */
void bora_type_service_send(struct bora_proxy_participant *recipient,
                            enum bora_builtin_pair_kind kind, struct bora_change *change)
{
    struct bora_builtin_pair *pair = &recipient->local->builtins[kind];
    if (!change || pair->unsent_bytes > MAX_UNSENT) {
        bora_count(recipient->local->discovery->context, BORA_COUNT_OVER_LIMIT);
        free(change);
        return;
    }
    pair->unsent_bytes += bora_change_weight(change->size);
    change->next = recipient->lookups.waiting[kind];
    recipient->lookups.waiting[kind] = change;
    bora_builtin_attach_reader(recipient, kind);
    if (recipient->readers[kind].confirmed)
        bora_type_service_release(recipient, kind);
}

void bora_type_service_release(struct bora_proxy_participant *peer,
                               enum bora_builtin_pair_kind kind)
{
    for (struct bora_change *change; (change = peer->lookups.waiting[kind]);) {
        peer->lookups.waiting[kind] = change->next;
        change->next = NULL;
        peer->local->builtins[kind].unsent_bytes -= bora_change_weight(change->size);
        if (peer->readers[kind].confirmed)
            bora_builtin_write(peer->local, kind, change);
        else
            free(change);
    }
}

uint8_t *bora_lookup_message_create(size_t size, struct bora_change **change)
{
    *change = bora_blank_change(size);
    return *change ? (*change)->payload : NULL;
}
