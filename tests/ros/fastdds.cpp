// One end of the service "/add" on Fast DDS, pairing as rmw_fastrtps_cpp does.
#include <chrono>
#include <cstring>
#include <thread>

#include "add_fastdds.hpp"
#include "bench/fastdds/compat.hpp"
#include "tests/types/support/require.h"

#define MUST(condition) BORA_REQUIRE(condition, "Fast DDS")

namespace
{

fast::DomainParticipant *participant;
fast::DataWriter *writer;
fast::DataReader *reader;

void rest()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

fast::Topic *create_topic(const char *name, const char *type)
{
    fast::TypeSupport(new AddPubSubType).register_type(participant, type);
    return participant->create_topic(name, type, fast::TOPIC_QOS_DEFAULT);
}

template <typename Qos> Qos service_qos()
{
    Qos qos;
    qos.reliability().kind = fast::RELIABLE_RELIABILITY_QOS;
    qos.durability().kind = fast::VOLATILE_DURABILITY_QOS;
    qos.data_sharing().off();
    return qos;
}

void send_when_matched(Add &sample, fast::rtps::WriteParams &parameters)
{
    fast::PublicationMatchedStatus out;
    fast::SubscriptionMatchedStatus in;
    do {
        rest();
        writer->get_publication_matched_status(out);
        reader->get_subscription_matched_status(in);
    } while (!out.current_count || !in.current_count);
    MUST(fast::write(writer, &sample, parameters));
}

fast::SampleInfo receive(Add &sample)
{
    fast::SampleInfo info;
    while (reader->take_next_sample(&sample, &info) != fast::RETCODE_OK || !info.valid_data)
        rest();
    return info;
}

void answer()
{
    Add sample;
    fast::SampleInfo request = receive(sample);
    auto client = request.related_sample_identity.writer_guid();
    MUST(client.entityId.value[3] == 4); // a reader without a key
    fast::rtps::WriteParams parameters;
    parameters.related_sample_identity() = request.sample_identity;
    parameters.related_sample_identity().writer_guid() = client;
    sample.a(sample.a() + sample.b());
    send_when_matched(sample, parameters);
}

void call(int a)
{
    Add sample;
    sample.a(a);
    sample.b(100);
    fast::rtps::WriteParams parameters;
    parameters.related_sample_identity().writer_guid() = reader->guid();
    send_when_matched(sample, parameters);
    fast::rtps::SampleIdentity related = receive(sample).related_sample_identity;
    MUST(related.writer_guid() == reader->guid() && sample.a() == 100 + a);
    MUST(related.sequence_number() == parameters.sample_identity().sequence_number());
}

} // namespace

int main(int argc, char **argv)
{
    bool server = argc > 1 && strcmp(argv[1], "serve") == 0;
    auto *factory = fast::DomainParticipantFactory::get_instance();
    participant = factory->create_participant(0, fast::only_udp());
    MUST(participant);
    fast::Topic *requests = create_topic("rq/addRequest", "demo::srv::dds_::Add_Request_");
    fast::Topic *replies = create_topic("rr/addReply", "demo::srv::dds_::Add_Response_");
    auto writing = service_qos<fast::DataWriterQos>();
    writing.reliable_writer_qos().times.heartbeat_period = fast::Duration_t(0, 20000000);
    writer = participant->create_publisher(fast::PUBLISHER_QOS_DEFAULT)
                 ->create_datawriter(server ? replies : requests, writing);
    reader =
        participant->create_subscriber(fast::SUBSCRIBER_QOS_DEFAULT)
            ->create_datareader(server ? requests : replies, service_qos<fast::DataReaderQos>());
    MUST(writer && reader);
    for (int i = 0; server || i < 3; i++)
        server ? answer() : call(i);
    participant->delete_contained_entities();
    factory->delete_participant(participant);
}
