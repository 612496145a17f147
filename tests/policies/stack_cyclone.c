#include "tests/policies/harness.h"
#include "tests/policies/sample.h"
#include "tests/types/support/cyclone_peer.h"

#define MUST(call) BORA_REQUIRE((call) >= 0, place)

extern const dds_topic_descriptor_t ShapeType_desc, keys_Final_desc, keys_Appendable_desc,
    keys_Mutable_desc;

dds_entity_t cyclone_participant;

struct entities {
    dds_entity_t topic;
    dds_entity_t group;
    dds_entity_t endpoint;
};

static void join(void)
{
    cyclone_participant = bora_cyclone_join(false);
}

static dds_entity_t endpoint_of(const struct end *end)
{
    return ((struct entities *)end->handle)->endpoint;
}

static dds_duration_t or_for_ever(bora_duration duration)
{
    return duration ? duration : DDS_INFINITY;
}

static int32_t or_unlimited(uint32_t limit)
{
    return limit ? (int32_t)limit : DDS_LENGTH_UNLIMITED;
}

/* Each kind of entity takes from it what applies. The two stacks number most kinds alike. */
static dds_qos_t *translate(const struct end *end)
{
    const bora_qos *given = &end->qos;
    dds_qos_t *qos = dds_create_qos();
    if (given->reliability)
        dds_qset_reliability(qos, (dds_reliability_kind_t)(given->reliability - BORA_BEST_EFFORT),
                             BORA_TEST_PATIENCE);
    dds_qset_durability(qos, (dds_durability_kind_t)given->durability);
    dds_qset_history(qos, (dds_history_kind_t)given->history,
                     given->depth ? (int32_t)given->depth : 1);
    if (given->durability_depth)
        dds_qset_durability_service(qos, 0, DDS_HISTORY_KEEP_LAST, (int32_t)given->durability_depth,
                                    -1, -1, -1);
    dds_qset_resource_limits(qos, or_unlimited(given->max_samples),
                             or_unlimited(given->max_instances),
                             or_unlimited(given->max_samples_per_instance));
    dds_qset_liveliness(qos, (dds_liveliness_kind_t)given->liveliness,
                        or_for_ever(given->liveliness_lease));
    dds_qset_ownership(qos, (dds_ownership_kind_t)given->ownership);
    dds_qset_destination_order(qos, (dds_destination_order_kind_t)given->destination_order);
    dds_qset_presentation(qos, (dds_presentation_access_scope_kind_t)given->access_scope,
                          given->coherent_access, given->ordered_access);
    uint32_t partitions = 0;
    while (given->partitions && given->partitions[partitions])
        partitions++;
    dds_qset_partition(qos, partitions, (const char **)given->partitions);
    dds_qset_deadline(qos, or_for_ever(given->deadline));
    dds_qset_latency_budget(qos, given->latency_budget);
    dds_qset_userdata(qos, given->user_data.data, given->user_data.size);
    dds_qset_topicdata(qos, given->topic_data.data, given->topic_data.size);
    dds_qset_groupdata(qos, given->group_data.data, given->group_data.size);
    dds_qset_ownership_strength(qos, given->ownership_strength);
    dds_qset_transport_priority(qos, given->transport_priority);
    dds_qset_lifespan(qos, or_for_ever(given->lifespan));
    dds_qset_writer_data_lifecycle(qos, !given->no_autodispose);
    dds_qset_time_based_filter(qos, given->minimum_separation);
    dds_data_representation_id_t id = given->representation == BORA_XCDR1
                                          ? DDS_DATA_REPRESENTATION_XCDR1
                                          : DDS_DATA_REPRESENTATION_XCDR2;
    if (given->representation)
        dds_qset_data_representation(qos, 1, &id);
    return qos;
}

/* Only its data, since topics of one name must agree on the rest. */
static dds_qos_t *translate_topic(const struct end *end)
{
    dds_qos_t *qos = dds_create_qos();
    dds_qset_topicdata(qos, end->qos.topic_data.data, end->qos.topic_data.size);
    return qos;
}

static void open_endpoint(struct end *end)
{
    static const dds_topic_descriptor_t *const types[] = {
        &ShapeType_desc, &keys_Final_desc, &keys_Appendable_desc, &keys_Mutable_desc};
    struct entities *made = end->handle = malloc(sizeof *made);
    EXPECT(made);
    dds_qos_t *qos = translate(end), *topic_qos = translate_topic(end);
    made->topic =
        dds_create_topic(cyclone_participant, types[end->form], end->topic, topic_qos, NULL);
    made->group = (end->is_writer ? dds_create_publisher
                                  : dds_create_subscriber)(cyclone_participant, qos, NULL);
    made->endpoint = (end->is_writer ? dds_create_writer
                                     : dds_create_reader)(made->group, made->topic, qos, NULL);
    EXPECT(made->topic > 0 && made->group > 0 && made->endpoint > 0);
    dds_delete_qos(qos);
    dds_delete_qos(topic_qos);
}

static void close_endpoint(struct end *end)
{
    struct entities *made = end->handle;
    MUST(dds_delete(made->group));
    MUST(dds_delete(made->topic));
    free(made);
}

static bool set_qos(struct end *end)
{
    const struct entities *made = end->handle;
    dds_qos_t *qos = translate(end), *topic_qos = translate_topic(end);
    bool done = dds_set_qos(made->topic, topic_qos) == 0 && dds_set_qos(made->group, qos) == 0 &&
                dds_set_qos(made->endpoint, qos) == 0;
    dds_delete_qos(qos);
    dds_delete_qos(topic_qos);
    return done;
}

static dds_return_t attempt(dds_entity_t writer, enum action action, const union sample *sample,
                            dds_time_t time)
{
    switch (action) {
    case WRITE:
        return dds_write_ts(writer, sample, time);
    case REGISTER:
        return dds_register_instance(writer, &(dds_instance_handle_t){0}, sample);
    case DISPOSE:
        return dds_dispose(writer, sample);
    case UNREGISTER:
        return dds_unregister_instance(writer, sample);
    case ASSERT_LIVELINESS:
        return dds_assert_liveliness(writer);
    case BEGIN_SET:
        return dds_begin_coherent(writer);
    case END_SET:
        return dds_end_coherent(writer);
    default:
        return dds_wait_for_acks(writer, BORA_TEST_PATIENCE);
    }
}

static void perform(struct end *end, enum action action, int key, int value, bora_timestamp time)
{
    union sample sample = make_sample(end->form, key, value);
    MUST(
        attempt(endpoint_of(end), action, &sample, time == BORA_TIMESTAMP_NOW ? dds_time() : time));
}

static bool take(struct end *end, struct entry *entry)
{
    union sample sample = make_sample(end->form, 0, 0);
    dds_sample_info_t info;
    int count = dds_take(endpoint_of(end), &(void *){&sample}, &info, 1, 1);
    MUST(count);
    if (!count)
        return false;
    *entry = (struct entry){.instance = info.instance_handle,
                            .has_data = info.valid_data,
                            .disposed = info.instance_state == DDS_IST_NOT_ALIVE_DISPOSED};
    read_sample(end->form, &sample, entry);
    EXPECT(entry->key > 0);
    return true;
}

#define GET(name)               \
    dds_##name##_status_t name; \
    MUST(dds_get_##name##_status(endpoint, &(name)))

static struct tally count_writer(dds_entity_t endpoint)
{
    GET(publication_matched);
    GET(offered_incompatible_qos);
    GET(offered_deadline_missed);
    GET(liveliness_lost);
    return (struct tally){.matched = (int)publication_matched.current_count,
                          .incompatible = (int)offered_incompatible_qos.total_count,
                          .policy = (int)offered_incompatible_qos.last_policy_id,
                          .deadlines = (int)offered_deadline_missed.total_count,
                          .lapsed = (int)liveliness_lost.total_count};
}

static struct tally count_reader(dds_entity_t endpoint)
{
    GET(subscription_matched);
    GET(requested_incompatible_qos);
    GET(requested_deadline_missed);
    GET(liveliness_changed);
    GET(sample_rejected);
    return (struct tally){.matched = (int)subscription_matched.current_count,
                          .incompatible = (int)requested_incompatible_qos.total_count,
                          .policy = (int)requested_incompatible_qos.last_policy_id,
                          .deadlines = (int)requested_deadline_missed.total_count,
                          .alive = (int)liveliness_changed.alive_count,
                          .lapsed = (int)liveliness_changed.not_alive_count,
                          .rejected = (int)sample_rejected.total_count};
}

static struct tally count(struct end *end)
{
    struct tally result = (end->is_writer ? count_writer : count_reader)(endpoint_of(end));
    /* Cyclone DDS has a number of its own for this policy. */
    if (result.policy == DDS_DATA_REPRESENTATION_QOS_POLICY_ID)
        result.policy = BORA_POLICY_DATA_REPRESENTATION;
    return result;
}

const struct stack cyclone = {"Cyclone DDS", join,           bora_cyclone_leave,
                              open_endpoint, close_endpoint, set_qos,
                              perform,       take,           count};
