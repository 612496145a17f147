#include "api/dcps/participant.h"

#include "api/dcps/builtin_topics.h"
#include "api/dcps/endpoint_qos.h"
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
    struct bora_dcps_participant *participant = (struct bora_dcps_participant *)entity;
    participant->domain = arguments->domain;
    participant->lease = bora_duration_or(options->lease, DEFAULT_LEASE);
    participant->announcement_period = options->announcement_period;
    participant->ignore_local = options->ignore_local;
    if (arguments->domain > BORA_MAX_DOMAIN)
        return BORA_FAIL(-EINVAL, "domain %u is too high: the most is %d", arguments->domain,
                         BORA_MAX_DOMAIN);
    if (options->lease && options->lease < SHORTEST_LEASE)
        return bora_refuse(-EINVAL, "a lease must be at least 100 ms");
    if (options->announcement_period &&
        (options->announcement_period < BORA_MS(1) ||
         options->announcement_period > participant->lease / BORA_ANNOUNCEMENTS_PER_LEASE))
        return bora_refuse(-EINVAL,
                           "announcement_period must be from 1 ms to a fifth of the lease");
    int result = check_user_data(options->user_data, options->user_data_size);
    return result < 0 ? result : bora_check_reserved(options->reserved, sizeof options->reserved);
}

static int join_domain(struct bora_dcps_entity *entity)
{
    struct bora_dcps_participant *participant = (struct bora_dcps_participant *)entity;
    struct bora_participant_config config = {.domain = participant->domain,
                                             .lease = participant->lease,
                                             .announcement_period =
                                                 participant->announcement_period,
                                             .ignore_local = participant->ignore_local,
                                             .user_data = entity->qos->user_data.data,
                                             .user_data_size = entity->qos->user_data.size};
    struct bora_control *control = bora_control_in(entity);
    bora_control_lock(control);
    int result = bora_local_participant_open(&participant->local, &control->discovery, &config,
                                             bora_thread_error());
    bora_control_unlock(control);
    entity->guid = bora_public_guid(
        &(struct bora_rtps_guid){participant->local.metatraffic.prefix, BORA_ENTITY_PARTICIPANT});
    return result;
}

static int check_qos(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    (void)entity;
    return bora_check_policies(qos);
}

static int announce_user_data(struct bora_dcps_entity *entity, const bora_qos *qos)
{
    struct bora_local_participant *local = &((struct bora_dcps_participant *)entity)->local;
    bora_control_lock(bora_control_in(entity));
    bool described = bora_spdp_describe(local, qos->user_data.data, qos->user_data.size);
    if (described) {
        bora_spdp_restart(local);
        bora_report_local_participant(local, true);
    }
    bora_control_unlock(bora_control_in(entity));
    return described ? 0 : -ENOMEM;
}

/* Ends any wait in bora_find_topic(). */
static void wake(struct bora_dcps_entity *entity)
{
    bora_signal_raise(&bora_control_in(entity)->discovery.topic_appeared);
}

static void destroy(struct bora_dcps_entity *entity)
{
    if (!entity->enabled)
        return;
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
    .child_kinds = 1 << BORA_DCPS_PUBLISHER | 1 << BORA_DCPS_SUBSCRIBER | 1 << BORA_DCPS_TOPIC |
                   1 << BORA_DCPS_WRITER | 1 << BORA_DCPS_READER,
    .child_statuses = BORA_ALL_STATUSES,
    .init = init,
    .enable = join_domain,
    .check_qos = check_qos,
    .apply_qos = announce_user_data,
    .wake = wake,
    .destroy = destroy,
};

int bora_participant_create(bora_engine *engine, uint32_t domain,
                            const bora_participant_options *options, bora_participant **handle)
{
    static const bora_participant_options defaults;
    options = options ? options : &defaults;
    struct participant_arguments arguments = {domain, options};
    bora_qos qos = {.user_data = {options->user_data, options->user_data_size},
                    .manual_enable = options->manual_enable,
                    .exact = options->exact};
    struct bora_entity_request request = {.ops = &participant_ops,
                                          .engine = engine,
                                          .options = &arguments,
                                          .qos = &qos,
                                          .listener = &options->listener,
                                          .disabled = options->disabled};
    return bora_entity_create(&request, handle);
}

int bora_participant_delete(bora_participant *participant)
{
    return bora_entity_delete(participant);
}

bora_guid bora_participant_guid(const bora_participant *participant)
{
    return bora_get_guid((const bora_entity *)participant);
}

int bora_participant_domain(const bora_participant *handle)
{
    int result = bora_handle_pin(handle, 0);
    return result < 0
               ? result
               : bora_unpin(handle, (int)bora_participant_of(bora_entity_of(handle))->domain);
}

int bora_participant_set_user_data(bora_participant *handle, const void *data, size_t size)
{
    struct bora_dcps_entity *entity;
    int result = check_user_data(data, size);
    if (result < 0 || (result = bora_lock_qos(handle, &entity)) < 0)
        return result;
    bora_qos qos = *entity->qos;
    qos.user_data = (bora_bytes){data, size};
    qos.exact = true;
    return bora_unlock_qos(entity, bora_entity_replace_qos(entity, &qos));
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
    int result = bora_pin_enabled_outside_callback(handle);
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
