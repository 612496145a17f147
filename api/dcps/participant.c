#include "api/dcps/participant.h"

#include "api/dcps/builtin_topics.h"
#include "engine/discovery/listener.h"
#include "engine/discovery/spdp.h"

#define DEFAULT_LEASE BORA_SECONDS(10)
#define SHORTEST_LEASE BORA_MS(100)

_Static_assert(BORA_MAX_USER_DATA == BORA_MAX_ATTACHMENT, "the engine announces all of it");

struct participant_arguments {
    uint32_t domain;
    const bora_participant_options *options;
};

static int check_user_data(const void *data, size_t size)
{
    if (size > BORA_MAX_USER_DATA)
        return BORA_FAIL(-EINVAL, "user data of %zu bytes is too long: the most is %d", size,
                         BORA_MAX_USER_DATA);
    return size && !data ? bora_refuse(-EINVAL, "user_data_size is set, but user_data is NULL") : 0;
}

static int init(struct bora_dcps_entity *entity, const void *given)
{
    const struct participant_arguments *arguments = given;
    const bora_participant_options *options = arguments->options;
    ((struct bora_dcps_participant *)entity)->manual_enable = options->manual_enable;
    if (arguments->domain > BORA_MAX_DOMAIN)
        return BORA_FAIL(-EINVAL, "domain %u is too high: the most is %d", arguments->domain,
                         BORA_MAX_DOMAIN);
    if (options->lease && options->lease < SHORTEST_LEASE)
        return bora_refuse(-EINVAL, "a lease must be at least 100 ms");
    int result = check_user_data(options->user_data, options->user_data_size);
    return result < 0 ? result : bora_check_reserved(options->reserved, sizeof options->reserved);
}

static int join_domain(struct bora_dcps_entity *entity, const void *given)
{
    const struct participant_arguments *arguments = given;
    const bora_participant_options *options = arguments->options;
    struct bora_participant_config config = {.domain = arguments->domain,
                                             .lease =
                                                 bora_duration_or(options->lease, DEFAULT_LEASE),
                                             .ignore_local = options->ignore_local,
                                             .user_data = options->user_data,
                                             .user_data_size = options->user_data_size};
    return bora_local_participant_open(&((struct bora_dcps_participant *)entity)->local,
                                       &bora_control_in(entity)->discovery, &config,
                                       bora_thread_error());
}

static void destroy(struct bora_dcps_entity *entity)
{
    if (!entity->handle)
        return;
    /* Its listener may still be running: that pins only the child that it is called for. */
    bora_lock(&bora_slot_of(entity->handle)->listening);
    bora_unlock(&bora_slot_of(entity->handle)->listening);

    struct bora_dcps_participant *participant = (struct bora_dcps_participant *)entity;
    struct bora_runtime *runtime = &participant->entity.engine->runtime;
    bora_runtime_flush_control(runtime); /* makes room to announce the deletion */
    bora_control_lock(&runtime->control);
    bora_control_drain(&runtime->control);
    bora_local_participant_leave(&participant->local);
    bora_builtin_topics_free(participant->builtin_topics);
    bora_control_unlock(&runtime->control);

    bora_runtime_flush_control(runtime);
    bora_control_lock(&runtime->control);
    bora_local_participant_free_ports(&participant->local);
    bora_control_unlock(&runtime->control);
}

static const struct bora_entity_ops participant_ops = {
    .kind = BORA_DCPS_PARTICIPANT,
    .size = sizeof(struct bora_dcps_participant),
    .statuses_offset = offsetof(struct bora_dcps_participant, statuses),
    .statuses = {[BORA_EVENT_DATA] = BORA_DATA_ON_READERS},
    .init = init,
    .attach = join_domain,
    .destroy = destroy,
};

int bora_participant_create(bora_engine *engine, uint32_t domain,
                            const bora_participant_options *options, bora_participant **handle)
{
    static const bora_participant_options defaults;
    struct participant_arguments arguments = {domain, options ? options : &defaults};
    struct bora_entity_request request = {&participant_ops, engine, .options = &arguments,
                                          .listener = &arguments.options->listener};
    return bora_entity_create(&request, handle);
}

int bora_participant_delete(bora_participant *participant)
{
    return bora_entity_delete(participant);
}

bora_guid bora_participant_guid(const bora_participant *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return (bora_guid){0};
    const struct bora_dcps_participant *participant = bora_entity_of(handle);
    struct bora_rtps_guid guid = {participant->local.metatraffic.prefix, BORA_ENTITY_PARTICIPANT};
    bora_unpin(handle, 0);
    return bora_public_guid(&guid);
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
        result = bora_out_of_memory();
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
