// Fast DDS with data sharing, and a listener, which saves it a second wake-up.
#include "bench/echo/side.h"
#include "echoPubSubTypes.h"

#include <err.h>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <unistd.h>

using namespace eprosima::fastdds::dds;

namespace
{
DomainParticipant *participant;
Subscriber *subscriber;
DataWriter *writer;

struct Listener : DataReaderListener {
    void on_data_available(DataReader *reader) override
    {
        Echo sample;
        SampleInfo info;
        if (reader->take_next_sample(&sample, &info) == ReturnCode_t::RETCODE_OK && info.valid_data)
            side_heard(sample.sent());
    }
} listener;

template <typename T> T require(T result)
{
    if (!result)
        errx(EXIT_FAILURE, "Fast DDS refused a call");
    return result;
}

// Turned on, and not left automatic, an endpoint that cannot share data is refused.
template <typename Qos> Qos sharing()
{
    Qos qos;
    qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
    qos.durability().kind = VOLATILE_DURABILITY_QOS;
    qos.data_sharing().on("");
    return qos;
}
} // namespace

void side_open(const char *read_topic, const char *write_topic)
{
    participant = require(
        DomainParticipantFactory::get_instance()->create_participant(0, PARTICIPANT_QOS_DEFAULT));
    TypeSupport(new EchoPubSubType).register_type(participant);
    Topic *in = require(participant->create_topic(read_topic, "Echo", TOPIC_QOS_DEFAULT));
    Topic *out = require(participant->create_topic(write_topic, "Echo", TOPIC_QOS_DEFAULT));
    writer = require(participant->create_publisher(PUBLISHER_QOS_DEFAULT)
                         ->create_datawriter(out, sharing<DataWriterQos>()));
    subscriber = require(participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT));
    require(subscriber->create_datareader(in, sharing<DataReaderQos>(), &listener));
}

void side_write(int64_t sent)
{
    Echo sample;
    sample.sent(sent);
    require(writer->write(&sample));
}

void side_wait(int64_t timeout)
{
    usleep(static_cast<useconds_t>(timeout / 1000));
}

void side_close(void)
{
    subscriber->delete_contained_entities(); // first, since its listener writes
    participant->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(participant);
}
