/* What each stack's built-in topics show of the other's entities. `sender` announces. */
#include "tests/policies/harness.h"

#include <bora/builtin.h>

#include <stdio.h>
#include <string.h>

#define BYTES(text) ((bora_bytes){text, sizeof(text) - 1})
#define LEND(sequence) ((bora_bytes){(sequence)._buffer, (sequence)._length})

static bool same(bora_bytes one, bora_bytes other)
{
    return one.size == other.size && (!one.size || memcmp(one.data, other.data, one.size) == 0);
}

static bool holds(const dds_qos_t *qos, __typeof__(dds_qget_userdata) *get, bora_bytes wanted)
{
    void *data = NULL;
    size_t size = 0;
    get(qos, &data, &size);
    bool result = same((bora_bytes){data, size}, wanted);
    dds_free(data);
    return result;
}

static bool cyclone_shows(const dds_qos_t *qos, const struct end *end)
{
    const bora_qos *wanted = &end->qos;
    dds_duration_t budget = 0, lifespan = 0, separation = 0;
    int32_t priority = 0, strength = 0;
    dds_qget_latency_budget(qos, &budget);
    dds_qget_lifespan(qos, &lifespan);
    dds_qget_time_based_filter(qos, &separation);
    dds_qget_transport_priority(qos, &priority);
    dds_qget_ownership_strength(qos, &strength);
    return holds(qos, dds_qget_userdata, wanted->user_data) &&
           holds(qos, dds_qget_topicdata, wanted->topic_data) &&
           holds(qos, dds_qget_groupdata, wanted->group_data) && budget == wanted->latency_budget &&
           (end->is_writer
                ? lifespan == wanted->lifespan && strength == wanted->ownership_strength &&
                      priority == wanted->transport_priority
                : separation == wanted->minimum_separation);
}

static bool bora_shows(const bora_AnnouncedQos *qos, const struct end *end)
{
    const bora_qos *wanted = &end->qos;
    return same(LEND(qos->user_data), wanted->user_data) &&
           same(LEND(qos->topic_data), wanted->topic_data) &&
           same(LEND(qos->group_data), wanted->group_data) &&
           qos->latency_budget == wanted->latency_budget &&
           (end->is_writer ? qos->lifespan == wanted->lifespan &&
                                 qos->ownership_strength == wanted->ownership_strength &&
                                 qos->transport_priority == wanted->transport_priority
                           : qos->minimum_separation == wanted->minimum_separation);
}

/* A reader of one of `receiver`'s built-in topics. */
static struct {
    dds_entity_t of_cyclone;
    bora_reader *of_bora;
} observer;

static void observe(bora_builtin_kind kind)
{
    const dds_entity_t topics[] = {DDS_BUILTIN_TOPIC_DCPSPARTICIPANT,
                                   DDS_BUILTIN_TOPIC_DCPSPUBLICATION,
                                   DDS_BUILTIN_TOPIC_DCPSSUBSCRIPTION};
    bora_topic *topic;
    if (receiver == &cyclone)
        EXPECT((observer.of_cyclone =
                    dds_create_reader(cyclone_participant, topics[kind], NULL, NULL)) > 0);
    else
        EXPECT(bora_builtin_topic(bora_node.participant, kind, &topic) == 0 &&
               bora_reader_create(topic, NULL, &observer.of_bora) == 0);
}

static void stop_observing(void)
{
    EXPECT(receiver == &cyclone ? dds_delete(observer.of_cyclone) == 0
                                : bora_reader_delete(observer.of_bora) == 0);
}

#define CAPACITY 16

/* Whether a live endpoint on its topic is shown with its QoS. */
static bool is_shown(const struct end *end)
{
    bool found = false;
    if (receiver == &cyclone) {
        void *samples[CAPACITY] = {0};
        dds_sample_info_t infos[CAPACITY];
        int count = dds_read_mask(observer.of_cyclone, samples, infos, CAPACITY, CAPACITY,
                                  DDS_ALIVE_INSTANCE_STATE);
        EXPECT(count >= 0 && count < CAPACITY);
        for (int i = 0; i < count; i++) {
            const dds_builtintopic_endpoint_t *data = samples[i];
            found |= strcmp(data->topic_name, end->topic) == 0 && cyclone_shows(data->qos, end);
        }
        dds_return_loan(observer.of_cyclone, samples, count);
        return found;
    }
    bora_EndpointData samples[CAPACITY] = {0};
    int count = bora_EndpointData_read_where(observer.of_bora, &(bora_selector){BORA_ALIVE},
                                             samples, NULL, CAPACITY);
    EXPECT(count >= 0 && count < CAPACITY);
    for (int i = 0; i < count; i++) {
        EXPECT(samples[i].topic_name);
        found |= strcmp(samples[i].topic_name, end->topic) == 0 && bora_shows(&samples[i].qos, end);
        bora_EndpointData_free(&samples[i]);
    }
    return found;
}

static void announce(bool is_writer, bora_qos qos)
{
    qos.latency_budget = BORA_MS(3);
    qos.user_data = BYTES("us\0er");
    qos.topic_data = BYTES("topic!");
    qos.group_data = BYTES("\xffgroup..");
    observe(is_writer ? BORA_DCPS_PUBLICATIONS : BORA_DCPS_SUBSCRIPTIONS);
    new_topic(SHAPE);
    struct end *end = open_end(sender, is_writer, qos);
    AWAIT(is_shown(end));

    end->qos.user_data = BYTES("");
    end->qos.topic_data = BYTES("another topic");
    end->qos.group_data = BYTES("g");
    end->qos.lifespan *= 2;
    end->qos.transport_priority *= 2;
    end->qos.minimum_separation *= 2;
    EXPECT(sender->set_qos(end));
    AWAIT(is_shown(end));

    close_end(end);
    AWAIT(!is_shown(end));
    stop_observing();
}

void test_announcements(void)
{
    settle(); /* so that the endpoints of earlier tests have gone */
    announce(true, (bora_qos){.ownership = BORA_EXCLUSIVE,
                              .ownership_strength = 11,
                              .transport_priority = 5,
                              .lifespan = BORA_MS(1700)});
    announce(false, (bora_qos){.minimum_separation = BORA_MS(70)});
}

static bool is_participant_shown(bora_bytes wanted)
{
    bool found = false;
    if (receiver == &cyclone) {
        void *sample = NULL;
        dds_sample_info_t info;
        int count = dds_take(observer.of_cyclone, &sample, &info, 1, 1);
        if (count == 1 && info.valid_data)
            found =
                holds(((dds_builtintopic_participant_t *)sample)->qos, dds_qget_userdata, wanted);
        dds_return_loan(observer.of_cyclone, &sample, count);
        return found;
    }
    bora_ParticipantData data = {0};
    if (bora_ParticipantData_take(observer.of_bora, &data, NULL, 1) == 1)
        found = same(LEND(data.user_data), wanted);
    bora_ParticipantData_free(&data);
    return found;
}

void test_participant_data(void)
{
    observe(BORA_DCPS_PARTICIPANTS);
    for (int i = 0; i < 3; i++) {
        char text[32];
        bora_bytes data = {text, (size_t)sprintf(text, "%s %d", sender->name, i)};
        if (sender == &bora) {
            EXPECT(bora_participant_set_user_data(bora_node.participant, text, data.size) == 0);
        } else {
            dds_qos_t *qos = dds_create_qos();
            dds_qset_userdata(qos, text, data.size);
            EXPECT(dds_set_qos(cyclone_participant, qos) == 0);
            dds_delete_qos(qos);
        }
        AWAIT(is_participant_shown(data));
    }
    stop_observing();
}
