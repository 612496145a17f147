#include "api/dcps/entities.h"

#define DEFAULT_LEASE BORA_SECONDS(10)
#define SHORTEST_LEASE BORA_MS(100)

static int check(uint32_t domain, const bora_participant_options *options)
{
    if (domain > BORA_MAX_DOMAIN)
        return BORA_FAIL(-EINVAL, "domain %u is too high: the most is %d", domain, BORA_MAX_DOMAIN);
    if (options->user_data_size > BORA_MAX_USER_DATA)
        return BORA_FAIL(-EINVAL, "user data of %zu bytes is too long: the most is %d",
                         options->user_data_size, BORA_MAX_USER_DATA);
    if (options->user_data_size && !options->user_data)
        return bora_refuse(-EINVAL, "user_data_size is set, but user_data is NULL");
    if (options->lease && options->lease < SHORTEST_LEASE)
        return bora_refuse(-EINVAL, "a lease must be at least 100 ms");
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

int bora_participant_create(bora_engine *engine, uint32_t domain,
                            const bora_participant_options *options, bora_participant **participant)
{
    static const bora_participant_options defaults;
    options = options ? options : &defaults;
    *participant = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = check(domain, options)) < 0)
        return result;
    bora_participant *created = bora_allocate(sizeof *created);
    if (!created)
        return bora_refuse(-ENOMEM, "out of memory");
    created->engine = engine;
    bora_list_init(&created->topics);

    struct bora_control *control = &engine->runtime.control;
    struct bora_participant_config config = {.domain = domain,
                                             .lease =
                                                 bora_duration_or(options->lease, DEFAULT_LEASE),
                                             .ignore_local = options->ignore_local,
                                             .user_data = options->user_data,
                                             .user_data_size = options->user_data_size};
    bora_control_lock(control);
    result = bora_local_participant_open(&created->local, &control->discovery, &config,
                                         bora_thread_error());
    if (result == 0)
        bora_list_append(&engine->participants, &created->link);
    bora_control_unlock(control);
    if (result < 0)
        free(created);
    else
        *participant = created;
    return result;
}

void bora_participant_linger(bora_participant *participant, uint64_t since)
{
    BORA_LIST_EACH(bora_topic, topic, &participant->topics, link) {
        BORA_LIST_EACH(bora_writer, writer, &topic->writers, link) {
            bora_writer_linger(writer, since);
        }
    }
}

void bora_participant_destroy_readers(bora_participant *participant)
{
    BORA_LIST_EACH(bora_topic, topic, &participant->topics, link) {
        BORA_LIST_EACH(bora_reader, reader, &topic->readers, link) {
            bora_reader_destroy(reader);
        }
    }
}

void bora_participant_destroy(bora_participant *participant, uint64_t since)
{
    struct bora_runtime *runtime = &participant->engine->runtime;
    BORA_LIST_EACH(bora_topic, topic, &participant->topics, link) {
        bora_topic_destroy(topic, since);
    }
    bora_runtime_flush_control(runtime); /* so that the goodbye finds room */
    bora_control_lock(&runtime->control);
    bora_unlink(&participant->link);
    bora_local_participant_leave(&participant->local);
    bora_control_unlock(&runtime->control);

    bora_runtime_flush_control(runtime);
    bora_control_lock(&runtime->control);
    bora_local_participant_free_ports(&participant->local);
    bora_control_unlock(&runtime->control);
    free(participant);
}

int bora_participant_delete(bora_participant *participant)
{
    int result = participant ? bora_refuse_in_callback() : 0;
    if (!participant || result < 0)
        return result;
    BORA_LIST_EACH(bora_topic, topic, &participant->topics, link) {
        if (bora_topic_has_loans(topic))
            return BORA_FAIL(-EBUSY, "samples of topic '%s' are on loan", topic->entry->name);
    }
    uint64_t since = bora_monotonic_time(participant->engine->runtime.simulation);
    bora_participant_linger(participant, since);
    bora_participant_destroy_readers(participant);
    bora_participant_destroy(participant, since);
    return 0;
}

bora_guid bora_participant_guid(const bora_participant *participant)
{
    return bora_public_guid(
        &(struct bora_rtps_guid){participant->local.metatraffic.prefix, BORA_ENTITY_PARTICIPANT});
}

static void describe_peer(const struct bora_proxy_participant *proxy, bora_peer *peer)
{
    *peer = (bora_peer){
        .guid = bora_public_guid(&(struct bora_rtps_guid){proxy->prefix, BORA_ENTITY_PARTICIPANT}),
        .vendor = {(uint8_t)(proxy->vendor >> 8), (uint8_t)proxy->vendor},
        .writers = proxy->endpoint_counts[BORA_PUBLICATIONS],
        .readers = proxy->endpoint_counts[BORA_SUBSCRIPTIONS],
        .user_data_size = proxy->user_data_size};
    if (proxy->user_data)
        memcpy(peer->user_data, proxy->user_data,
               bora_min(proxy->user_data_size, BORA_MAX_USER_DATA));
}

int bora_participant_peers(bora_participant *participant, bora_peer *peers, size_t capacity)
{
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    size_t count = 0;
    bora_control_lock(&participant->engine->runtime.control);
    BORA_LIST_EACH(struct bora_proxy_participant, proxy, &participant->local.peers, link) {
        if (count < capacity)
            describe_peer(proxy, &peers[count]);
        count++;
    }
    bora_control_unlock(&participant->engine->runtime.control);
    return (int)count;
}
