/* A writer's instances: registering, looking up, disposing and unregistering. */
#include "api/dcps/identity.h"
#include "api/dcps/type_calls.h"
#include "api/types/xtypes/interpreter.h"

/* How the caller names an instance: by exactly one of these. */
struct instance_name {
    const void *sample;
    bora_instance handle;
    const bora_loan *event;
    const bora_sample_identities *identities; /* these two may go with an event */
    uint64_t *sequence;
};

static int check_instances(const struct bora_dcps_writer *writer, bool by_handle)
{
    return bora_type_has_samples(writer->type) || (by_handle && writer->core.tells_instances)
               ? 0
               : bora_refuse(-EINVAL, "an untyped writer knows no instances: it can "
                                      "only pass on their events");
}

static int hash_key(const struct bora_dcps_writer *writer, const void *sample, struct bora_key *key,
                    size_t *size)
{
    *key = (struct bora_key){{0}};
    *size = 0;
    int result = check_instances(writer, false);
    if (result < 0 || !writer->type->keyed)
        return result;
    *size = BORA_TYPE_CALL(writer->type, encode_key, sample, writer->representation, NULL, 0,
                           (uint8_t *)key);
    return *size ? 0 : bora_refuse(-EINVAL, "the key is no value of its type");
}

/* Finds the instance and leaves the writer locked, or returns NULL and sets `*result`. */
static struct bora_writer_instance *lock_instance(struct bora_dcps_writer *writer,
                                                  bora_instance handle, int *result)
{
    if ((*result = check_instances(writer, true)) < 0 ||
        (*result = bora_wait_result(bora_lock_endpoint(&writer->core.lock), NULL)) < 0)
        return NULL;
    struct bora_writer_instance *instance =
        bora_writer_instances_find_handle(&writer->core.instances, handle);
    if (!instance) {
        bora_unlock(&writer->core.lock);
        *result = bora_write_result(writer, -ENOENT);
    }
    return instance;
}

static int measure_key(struct bora_dcps_writer *writer, const struct instance_name *name,
                       struct bora_key *key, size_t *size)
{
    const bora_loan *event = name->event;
    if (event) {
        *size = writer->type->keyed ? event->key_size : 0;
        memcpy(key, event->info.key_hash, sizeof *key);
        struct bora_payload_functions functions = {.check_key = writer->type->check_key,
                                                   .interpreter = writer->type->interpreter};
        if ((functions.check_key || *size) &&
            (*size < BORA_ENCAPSULATION_SIZE ||
             !bora_key_is_valid(&functions, event->key, *size, (uint8_t *)key)))
            return bora_refuse(-EBADMSG, "the event's key is no key of the writer's type");
        return 0;
    }
    if (!name->handle)
        return hash_key(writer, name->sample, key, size);
    int result;
    struct bora_writer_instance *instance = lock_instance(writer, name->handle, &result);
    if (!instance)
        return result;
    *key = instance->by_key.key;
    *size = instance->key_size;
    bora_unlock(&writer->core.lock);
    return 0;
}

/* False if the handle's instance has been unregistered since it was measured. */
static bool copy_key(struct bora_dcps_writer *writer, const struct instance_name *name,
                     struct bora_change *change, size_t size)
{
    const void *key = name->event ? name->event->key : NULL;
    if (name->handle) {
        const struct bora_writer_instance *instance =
            bora_writer_instances_find_handle(&writer->core.instances, name->handle);
        if (!instance)
            return false;
        key = instance->key;
    }
    if (size && key)
        memcpy(change->payload, key, size);
    else if (size)
        BORA_TYPE_CALL(writer->type, encode_key, name->sample, writer->representation,
                       change->payload, size, (uint8_t *)&change->instance.key);
    return true;
}

/* Begins a change that holds the key, so on success the writer is locked. */
static int begin_with_key(struct bora_dcps_writer *writer, const struct instance_name *name,
                          bora_timestamp timestamp, struct bora_change **change)
{
    struct bora_key key = {{0}};
    size_t size = 0;
    struct bora_write_times times = {0};
    int result = measure_key(writer, name, &key, &size);
    if (result < 0 || (result = bora_take_write_times(writer, timestamp, &times)) < 0)
        return result;
    if (size > writer->max_payload_size)
        return bora_refuse(-EMSGSIZE, "the key is larger than max_payload_size");
    size_t capacity = bora_round_up(size, 4);
    if (bora_has_flat_keys(writer->type))
        capacity = bora_min(BORA_BOTH_KEY_FORMS(capacity), writer->max_change_size);
    if ((result = bora_data_writer_begin(&writer->core, capacity + bora_room_for(name->identities),
                                         change)) < 0)
        return bora_write_result(writer, result);
    if (!copy_key(writer, name, *change, size)) {
        bora_data_writer_abort(&writer->core, *change);
        return bora_write_result(writer, -ENOENT);
    }
    bora_label_payload(*change, size, key, &times);
    /* Some peers read the key and others its hash, so both are sent. An event that an untyped
     * writer forwards may have come without a hash. */
    bool has_hash = writer->type->keyed && (bora_type_has_samples(writer->type) || !size ||
                                            !bora_key_equal(key, (struct bora_key){{0}}));
    (*change)->traits |= BORA_KEY_ONLY | (has_hash ? BORA_HAS_KEY_HASH : 0);
    bora_change_add_flat_key(*change, capacity,
                             (struct bora_key_flattener){bora_flatten_key, writer->type});
    return 0;
}

static int write_not_alive(struct bora_dcps_writer *writer, struct instance_name name,
                           uint32_t traits, bora_timestamp timestamp)
{
    struct bora_change *change = NULL;
    int result = begin_with_key(writer, &name, timestamp, &change);
    if (result < 0 || !change)
        return result;
    change->traits |= traits;
    /* An event that is passed on already says whether it disposes. */
    if ((traits & BORA_UNREGISTERED) && writer->core.autodispose && !name.event)
        change->traits |= BORA_DISPOSED;
    return bora_writer_finish_with(writer, change, name.identities, name.sequence);
}

static int end_instance(bora_writer *handle, struct instance_name name, uint32_t traits,
                        bora_timestamp timestamp)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    return result < 0 ? result
                      : bora_unpin(handle, write_not_alive(bora_entity_of(handle), name, traits,
                                                           timestamp));
}

bool bora_writer_dispose_all(struct bora_dcps_writer *writer)
{
    struct bora_data_writer *core = &writer->core;
    /* TRANSIENT and PERSISTENT data is meant to outlive its writer. */
    if (bora_outlives_writer(&core->endpoint.local.endpoint.qos))
        return false;
    if (!core->autodispose || !core->instances.count || writer->entity.topic->builtin)
        return false;
    bora_data_writer_lift_limits(core);
    bora_instance handle = BORA_NO_INSTANCE;
    for (const struct bora_treap_node *next;
         handle != UINT64_MAX &&
         (next = bora_treap_from(&core->instances.by_handle, handle + 1));) {
        handle = next->key;
        write_not_alive(writer, (struct instance_name){.handle = handle}, BORA_UNREGISTERED,
                        BORA_TIMESTAMP_NOW);
    }
    return true;
}

int bora_dispose(bora_writer *writer, const void *sample)
{
    return end_instance(writer, (struct instance_name){.sample = sample}, BORA_DISPOSED,
                        BORA_TIMESTAMP_NOW);
}

int bora_unregister(bora_writer *writer, const void *sample)
{
    return end_instance(writer, (struct instance_name){.sample = sample}, BORA_UNREGISTERED,
                        BORA_TIMESTAMP_NOW);
}

static int end_by_handle(bora_writer *writer, bora_instance instance, uint32_t traits,
                         bora_timestamp timestamp)
{
    if (!instance)
        return bora_refuse(-ENOENT, "the instance is not registered");
    return end_instance(writer, (struct instance_name){.handle = instance}, traits, timestamp);
}

int bora_dispose_instance(bora_writer *writer, bora_instance instance, bora_timestamp timestamp)
{
    return end_by_handle(writer, instance, BORA_DISPOSED, timestamp);
}

int bora_unregister_instance(bora_writer *writer, bora_instance instance, bora_timestamp timestamp)
{
    return end_by_handle(writer, instance, BORA_UNREGISTERED, timestamp);
}

int bora_write_event(bora_writer *writer, const bora_loan *event)
{
    return bora_write_event_with(writer, event, NULL, NULL);
}

int bora_write_event_with(bora_writer *writer, const bora_loan *event,
                          const bora_sample_identities *identities, uint64_t *sequence)
{
    if (event->info.kind == BORA_SAMPLE_DATA)
        return bora_refuse(-EINVAL, "a sample with data is written with bora_write_payload()");
    return end_instance(
        writer,
        (struct instance_name){.event = event, .identities = identities, .sequence = sequence},
        event->info.kind == BORA_SAMPLE_DISPOSED ? BORA_DISPOSED : BORA_UNREGISTERED,
        event->info.source_time);
}

static int lookup(struct bora_dcps_writer *writer, const void *sample, bool registers,
                  bora_instance *handle)
{
    struct bora_key key;
    size_t size;
    int result = hash_key(writer, sample, &key, &size);
    if (result < 0 || (result = bora_lock_endpoint(&writer->core.lock)) < 0)
        return bora_wait_result(result, NULL);
    struct bora_writer_instance *instance =
        bora_writer_instances_find(&writer->core.instances, key);
    if (!instance) {
        result = registers ? bora_data_writer_add_instance(&writer->core, key, size, &instance)
                           : -ENOENT;
        if (result == 0 && size)
            BORA_TYPE_CALL(writer->type, encode_key, sample, writer->representation, instance->key,
                           size, (uint8_t *)&key);
    }
    if (result == 0)
        *handle = instance->by_handle.key;
    bora_unlock(&writer->core.lock);
    return bora_write_result(writer, result);
}

static int pin_and_look_up(bora_writer *writer, const void *sample, bool registers,
                           bora_instance *instance)
{
    *instance = BORA_NO_INSTANCE;
    int result = bora_handle_pin(writer, BORA_SLOT_DISABLED);
    return result < 0
               ? result
               : bora_unpin(writer, lookup(bora_entity_of(writer), sample, registers, instance));
}

int bora_register(bora_writer *writer, const void *sample, bora_instance *instance)
{
    return pin_and_look_up(writer, sample, true, instance);
}

int bora_writer_lookup(bora_writer *writer, const void *sample, bora_instance *instance)
{
    return pin_and_look_up(writer, sample, false, instance);
}

int bora_writer_key(bora_writer *handle, bora_instance instance, void *sample)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result < 0)
        return result;
    struct bora_dcps_writer *writer = bora_entity_of(handle);
    if (writer->type->keyed && (result = check_instances(writer, false)) < 0)
        return bora_unpin(handle, result);
    struct bora_writer_instance *found = lock_instance(writer, instance, &result);
    if (!found)
        return bora_unpin(handle, result);
    if (writer->type->keyed)
        result = BORA_TYPE_CALL(writer->type, decode_key, found->key, found->key_size, sample);
    bora_unlock(&writer->core.lock);
    return bora_unpin(handle, bora_write_result(writer, result));
}
