#include "bench/fastdds/compat.hpp"
#include "plain_fastdds.hpp"
#include "tests/policies/stack.h"
#include "tests/types/support/require.h"

using fast::Duration_t;

#define MUST(condition) BORA_REQUIRE(condition, "Fast DDS")

namespace
{

fast::DomainParticipant *participant;

void join()
{
    participant =
        fast::DomainParticipantFactory::get_instance()->create_participant(0, fast::only_udp());
    MUST(participant);
    fast::TypeSupport(new ShapeTypePubSubType).register_type(participant);
    fast::TypeSupport(new keys::FinalPubSubType).register_type(participant);
}

void leave()
{
    participant->delete_contained_entities();
    fast::DomainParticipantFactory::get_instance()->delete_participant(participant);
}

Duration_t duration(bora_duration time)
{
    return time ? Duration_t(static_cast<int32_t>(time / BORA_SECONDS(1)), time % BORA_SECONDS(1))
                : fast::c_TimeInfinite;
}

/* Always reliable and keep all. Of the rest, only what the tests with Fast DDS set. */
template <typename Qos> Qos translate(Qos qos, const bora_qos &given)
{
    qos.reliability().kind = fast::RELIABLE_RELIABILITY_QOS;
    qos.durability().kind = static_cast<fast::DurabilityQosPolicyKind>(given.durability);
    if (given.durability == BORA_TRANSIENT) { /* for which it wants a database of its own */
        static int count;
        auto &properties = qos.properties().properties();
        properties.emplace_back("dds.persistence.plugin", "builtin.SQLITE3");
        properties.emplace_back("dds.persistence.sqlite3.filename", "fastdds.db");
        properties.emplace_back("dds.persistence.guid",
                                "1.2.3.4.5.6.7.8.9.a.b." + std::to_string(++count) + "|0.0.0.1");
    }
    qos.history().kind = fast::KEEP_ALL_HISTORY_QOS;
    qos.data_sharing().off();
    qos.endpoint().history_memory_policy = fast::rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    qos.liveliness().kind = static_cast<fast::LivelinessQosPolicyKind>(given.liveliness);
    qos.liveliness().lease_duration = duration(given.liveliness_lease);
    qos.liveliness().announcement_period = duration(given.liveliness_lease / 4);
    return qos;
}

template <typename Guid> bora_guid guid_of(const Guid &given)
{
    bora_guid guid;
    memcpy(guid.bytes, given.guidPrefix.value, 12);
    memcpy(guid.bytes + 12, given.entityId.value, 4);
    return guid;
}

bora_sample_identity identity_of(const fast::rtps::SampleIdentity &given)
{
    const auto &sequence = given.sequence_number();
    return {guid_of(given.writer_guid()), sequence.high < 0 ? 0 : sequence.to64long()};
}

bool write_related(fast::DataWriter *writer, void *sample, const bora_sample_identity &related)
{
    fast::rtps::WriteParams parameters;
    fast::rtps::SampleIdentity &identity = parameters.related_sample_identity();
    memcpy(identity.writer_guid().guidPrefix.value, related.writer.bytes, 12);
    memcpy(identity.writer_guid().entityId.value, related.writer.bytes + 12, 4);
    if (related.sequence)
        identity.sequence_number() = {0, static_cast<uint32_t>(related.sequence)};
    return fast::write(writer, sample, parameters);
}

void open_endpoint(end *end)
{
    auto *topic = static_cast<fast::Topic *>(participant->lookup_topicdescription(end->topic));
    if (!topic)
        topic = participant->create_topic(
            end->topic, end->form == SHAPE ? "ShapeType" : "keys::Final", fast::TOPIC_QOS_DEFAULT);
    if (end->is_writer) {
        fast::DataWriterQos qos = translate(fast::DataWriterQos(), end->qos);
        qos.writer_data_lifecycle().autodispose_unregistered_instances = !end->qos.no_autodispose;
        qos.reliable_writer_qos().times.heartbeat_period = duration(BORA_MS(20));
        end->handle = participant->create_publisher(fast::PUBLISHER_QOS_DEFAULT)
                          ->create_datawriter(topic, qos);
    } else {
        end->handle = participant->create_subscriber(fast::SUBSCRIBER_QOS_DEFAULT)
                          ->create_datareader(topic, translate(fast::DataReaderQos(), end->qos));
    }
    MUST(end->handle);
    end->guid = guid_of(end->is_writer ? static_cast<fast::DataWriter *>(end->handle)->guid()
                                       : static_cast<fast::DataReader *>(end->handle)->guid());
}

fast::DataWriter *writer_of(const end *end)
{
    return static_cast<fast::DataWriter *>(end->handle);
}

fast::DataReader *reader_of(const end *end)
{
    return static_cast<fast::DataReader *>(end->handle);
}

void close_endpoint(end *end)
{
    if (end->is_writer)
        const_cast<fast::Publisher *>(writer_of(end)->get_publisher())->delete_contained_entities();
    else
        const_cast<fast::Subscriber *>(reader_of(end)->get_subscriber())
            ->delete_contained_entities();
}

struct Sample {
    ShapeType shape;
    keys::Final plain;

    void *as(form form)
    {
        return form == SHAPE ? static_cast<void *>(&shape) : &plain;
    }
};

bool attempt(const end *end, action action, void *sample)
{
    fast::DataWriter *writer = writer_of(end);
    switch (action) {
    case WRITE:
        return write_related(writer, sample, end->related);
    case REGISTER:
        return writer->register_instance(sample).isDefined();
    case DISPOSE:
        return writer->dispose(sample, fast::HANDLE_NIL) == fast::RETCODE_OK;
    case UNREGISTER:
        return writer->unregister_instance(sample, fast::HANDLE_NIL) == fast::RETCODE_OK;
    case ASSERT_LIVELINESS:
        return writer->assert_liveliness() == fast::RETCODE_OK;
    case FLUSH:
        return writer->wait_for_acknowledgments({20, 0}) == fast::RETCODE_OK;
    default:
        return false;
    }
}

void perform(end *end, action action, int key, int value, bora_timestamp)
{
    Sample sample;
    sample.shape.color("KEY" + std::to_string(key));
    sample.shape.shapesize(value);
    sample.plain.number(static_cast<int16_t>(key));
    sample.plain.twin(-key);
    sample.plain.value(value);
    MUST(attempt(end, action, sample.as(end->form)));
}

/* It gives no key without data, only the instance. */
bool take(end *end, entry *entry)
{
    Sample sample;
    fast::SampleInfo info;
    if (reader_of(end)->take_next_sample(sample.as(end->form), &info) != fast::RETCODE_OK)
        return false;
    for (size_t i = 0; i < BORA_KEY_HASH_SIZE; i++)
        entry->instance = entry->instance * 257 + info.instance_handle.value[i];
    entry->has_data = info.valid_data;
    entry->identity = identity_of(info.sample_identity);
    entry->related = identity_of(info.related_sample_identity);
    entry->disposed = info.instance_state == fast::NOT_ALIVE_DISPOSED_INSTANCE_STATE;
    MUST(info.valid_data || info.instance_state != fast::ALIVE_INSTANCE_STATE);
    if (info.valid_data) {
        entry->key =
            end->form == SHAPE ? sample.shape.color().c_str()[3] - '0' : sample.plain.number();
        entry->value = end->form == SHAPE ? sample.shape.shapesize() : sample.plain.value();
    }
    return true;
}

tally count(end *end)
{
    tally result = {};
    if (end->is_writer) {
        fast::PublicationMatchedStatus matched;
        fast::LivelinessLostStatus lost;
        writer_of(end)->get_publication_matched_status(matched);
        writer_of(end)->get_liveliness_lost_status(lost);
        result.matched = matched.current_count;
        result.lapsed = lost.total_count;
    } else {
        fast::SubscriptionMatchedStatus matched;
        fast::LivelinessChangedStatus life;
        reader_of(end)->get_subscription_matched_status(matched);
        reader_of(end)->get_liveliness_changed_status(life);
        result.matched = matched.current_count;
        result.alive = life.alive_count;
        result.lapsed = life.not_alive_count;
    }
    return result;
}

} // namespace

const stack fastdds = {"Fast DDS", join,    leave, open_endpoint, close_endpoint,
                       nullptr,    perform, take,  count};
