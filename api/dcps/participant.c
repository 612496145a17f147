#include "api/dcps/builtin_topics.h"
#include "api/dcps/listener.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/spdp.h"

#define DEFAULT_LEASE BORA_SECONDS(10)
#define SHORTEST_LEASE BORA_MS(100)

_Static_assert(BORA_MAX_USER_DATA == BORA_MAX_ATTACHMENT, "the engine announces all of it");

static int check_user_data(const void *data, size_t size)
{
    if (size > BORA_MAX_USER_DATA)
        return BORA_FAIL(-EINVAL, "user data of %zu bytes is too long: the most is %d", size,
                         BORA_MAX_USER_DATA);
    return size && !data ? bora_refuse(-EINVAL, "user_data_size is set, but user_data is NULL") : 0;
}

static int check(uint32_t domain, const bora_participant_options *options)
{
    if (domain > BORA_MAX_DOMAIN)
        return BORA_FAIL(-EINVAL, "domain %u is too high: the most is %d", domain, BORA_MAX_DOMAIN);
    if (options->lease && options->lease < SHORTEST_LEASE)
        return bora_refuse(-EINVAL, "a lease must be at least 100 ms");
    int result = check_user_data(options->user_data, options->user_data_size);
    if (result < 0 || (result = bora_listener_check(&options->listener, BORA_DCPS_PARTICIPANT)) < 0)
        return result;
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

/* With control's lock. */
static int join(struct bora_dcps_participant *participant, bora_engine *engine, uint32_t domain,
                const bora_participant_options *options)
{
    struct bora_participant_config config = {.domain = domain,
                                             .lease =
                                                 bora_duration_or(options->lease, DEFAULT_LEASE),
                                             .ignore_local = options->ignore_local,
                                             .user_data = options->user_data,
                                             .user_data_size = options->user_data_size};
    int result = bora_local_participant_open(
        &participant->local, &engine->runtime.control.discovery, &config, bora_thread_error());
    if (result == 0 &&
        (result = bora_entity_enlist(&participant->entity, engine, &options->listener)) < 0) {
        bora_local_participant_leave(&participant->local);
        bora_local_participant_free_ports(&participant->local);
    }
    return result;
}

int bora_participant_create(bora_engine *engine, uint32_t domain,
                            const bora_participant_options *options, bora_participant **handle)
{
    static const bora_participant_options defaults;
    options = options ? options : &defaults;
    *handle = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = check(domain, options)) < 0)
        return result;
    struct bora_dcps_participant *participant = bora_allocate(sizeof *participant);
    if (!participant)
        return bora_refuse(-ENOMEM, "out of memory");
    participant->entity.kind = BORA_DCPS_PARTICIPANT;
    participant->entity.statuses = &participant->statuses;
    participant->manual_enable = options->manual_enable;
    bora_list_init(&participant->children);

    bora_control_lock(&engine->runtime.control);
    result = join(participant, engine, domain, options);
    bora_control_unlock(&engine->runtime.control);
    if (result < 0) {
        free(participant);
        return result;
    }
    *handle = participant->entity.handle;
    return bora_unpin(*handle, 0);
}

void bora_participant_end(struct bora_dcps_participant *participant)
{
    struct bora_runtime *runtime = &participant->entity.engine->runtime;
    bora_runtime_flush_control(runtime); /* so that the goodbye finds room */
    bora_control_lock(&runtime->control);
    bora_control_drain(&runtime->control);
    bora_local_participant_leave(&participant->local);
    bora_builtin_topics_free(participant->feeds);
    bora_control_unlock(&runtime->control);

    bora_runtime_flush_control(runtime);
    bora_control_lock(&runtime->control);
    bora_local_participant_free_ports(&participant->local);
    bora_control_unlock(&runtime->control);
}

int bora_participant_delete(bora_participant *participant)
{
    return bora_entity_delete(participant);
}

bora_guid bora_participant_guid(const bora_participant *participant)
{
    return bora_guid_of(participant);
}

int bora_participant_set_user_data(bora_participant *handle, const void *data, size_t size)
{
    int result = check_user_data(data, size);
    if (result < 0 || (result = bora_pin_outside_callback(handle)) < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    bora_control_lock(bora_control_in(&participant->entity));
    if (bora_spdp_describe(&participant->local, data, size)) {
        bora_spdp_restart(&participant->local);
        bora_report_local_participant(&participant->local, true);
    } else {
        result = bora_refuse(-ENOMEM, "out of memory");
    }
    bora_control_unlock(bora_control_in(&participant->entity));
    return bora_unpin(handle, result);
}

static void describe_peer(const struct bora_proxy_participant *proxy, bora_peer *peer)
{
    *peer = (bora_peer){
        .guid = bora_public_guid(&(struct bora_rtps_guid){proxy->prefix, BORA_ENTITY_PARTICIPANT}),
        .vendor = {(uint8_t)(proxy->vendor.id >> 8), (uint8_t)proxy->vendor.id},
        .writers = proxy->endpoint_counts[BORA_PUBLICATIONS],
        .readers = proxy->endpoint_counts[BORA_SUBSCRIPTIONS],
        .user_data_size = proxy->user_data_size};
    if (proxy->user_data)
        memcpy(peer->user_data, proxy->user_data,
               bora_min(proxy->user_data_size, BORA_MAX_USER_DATA));
}

int bora_participant_peers(bora_participant *handle, bora_peer *peers, size_t capacity)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_participant *participant = bora_entity_of(handle);
    size_t count = 0;
    bora_control_lock(bora_control_in(&participant->entity));
    BORA_LIST_EACH(struct bora_proxy_participant, proxy, &participant->local.peers, link) {
        if (count < capacity)
            describe_peer(proxy, &peers[count]);
        count++;
    }
    bora_control_unlock(bora_control_in(&participant->entity));
    return bora_unpin(handle, (int)count);
}
