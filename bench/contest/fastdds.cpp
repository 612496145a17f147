// Fast DDS. The tunings "udp", "shm" and "sharing" choose a transport, give it large buffers, and
// make a stream's acknowledgements prompt.
#include "bench/contest/side.h"
#include "bench/fastdds/compat.hpp"
#include "keyed_seq_fastdds.hpp"
#include "plain_fastdds.hpp"

#include <err.h>
#include <fastdds/dds/core/condition/WaitSet.hpp>
#include <memory>

using namespace fast;

namespace
{
constexpr uint32_t BUFFER_SIZE = 4 << 20;
constexpr uint32_t HEARTBEAT_NS = 1000000;
constexpr int64_t SECOND = 1000000000;

DomainParticipantQos participant_qos;
DomainParticipant *participant, *visitor;
Subscriber *subscriber;
bool shares;
std::unique_ptr<WaitSet> waitset;
DataReader *awaited;

struct Endpoint : DataReaderListener {
    void on_data_available(DataReader *reader) override;

    DataWriter *writer = nullptr;
    KeyedSeq written, taken;
    Plain plain_written, plain_taken;
} endpoints[SIDE_TOPICS], *waiting;

void Endpoint::on_data_available(DataReader *reader)
{
    auto topic = static_cast<side_topic>(this - endpoints);
    void *sample = shares ? static_cast<void *>(&plain_taken) : &taken;
    for (SampleInfo info; reader->take_next_sample(sample, &info) == RETCODE_OK;) {
        if (info.valid_data && shares)
            side_heard(topic, plain_taken.seq(), sizeof(Plain));
        else if (info.valid_data)
            side_heard(topic, taken.seq(),
                       SIDE_FIXED_SIZE + static_cast<uint32_t>(taken.baggage().size()));
    }
}

template <typename T> T require(T result)
{
    if (!result)
        errx(EXIT_FAILURE, "Fast DDS refused a call");
    return result;
}

// Turned on, and not left automatic, data sharing refuses an endpoint that cannot have it.
template <typename Qos> Qos make_qos(side_topic topic)
{
    Qos qos;
    qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
    qos.reliability().max_blocking_time = {0, SIDE_BLOCKING_NS};
    qos.durability().kind = VOLATILE_DURABILITY_QOS;
    qos.history().kind = topic == SIDE_DATA ? KEEP_ALL_HISTORY_QOS : KEEP_LAST_HISTORY_QOS;
    qos.endpoint().history_memory_policy = rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
    if (shares)
        qos.data_sharing().on("");
    else
        qos.data_sharing().off();
    return qos;
}

DomainParticipant *join()
{
    auto *joined =
        require(DomainParticipantFactory::get_instance()->create_participant(0, participant_qos));
    TypeSupport(shares ? static_cast<TopicDataType *>(new PlainPubSubType) : new KeyedSeqPubSubType)
        .register_type(joined);
    return joined;
}

void leave(DomainParticipant *leaving)
{
    if (!leaving)
        return;
    leaving->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(leaving);
}

Topic *make_topic(DomainParticipant *owner, const char *name)
{
    return require(owner->create_topic(name, shares ? "Plain" : "KeyedSeq", TOPIC_QOS_DEFAULT));
}
} // namespace

void side_open(const char *tuning)
{
    std::string name = tuning ? tuning : "";
    auto &transport = participant_qos.transport();
    shares = name == "sharing";
    transport.use_builtin_transports = false;
    if (name == "udp") {
        auto udp = std::make_shared<rtps::UDPv4TransportDescriptor>();
        udp->sendBufferSize = udp->receiveBufferSize = BUFFER_SIZE;
        if (const char *interface = getenv("CONTEST_ADDRESS"))
            udp->interfaceWhiteList.emplace_back(interface);
        transport.user_transports.push_back(udp);
    } else if (name == "shm" || shares) {
        auto shm = std::make_shared<rtps::SharedMemTransportDescriptor>();
        shm->segment_size(4 * BUFFER_SIZE);
        transport.user_transports.push_back(shm);
    } else {
        errx(EXIT_FAILURE, "give a --tuning: udp, shm or sharing");
    }
    participant = join();
    subscriber = require(participant->create_subscriber(SUBSCRIBER_QOS_DEFAULT));
}

void side_add_writer(enum side_topic topic, uint32_t size)
{
    if (shares && size != sizeof(Plain))
        errx(EXIT_FAILURE, "data sharing has samples of %zu bytes", sizeof(Plain));
    endpoints[topic].written.baggage().resize(size - SIDE_FIXED_SIZE, SIDE_BAGGAGE_FILL);
    auto qos = make_qos<DataWriterQos>(topic);
    if (topic == SIDE_DATA) {
        qos.reliable_writer_qos().times.heartbeat_period = {0, HEARTBEAT_NS};
        qos.reliable_writer_qos().times.nack_response_delay = {0, 0};
    }
    endpoints[topic].writer =
        require(participant->create_publisher(PUBLISHER_QOS_DEFAULT)
                    ->create_datawriter(make_topic(participant, side_topic_names[topic]), qos));
}

void side_add_reader(enum side_topic topic, bool waits)
{
    auto qos = make_qos<DataReaderQos>(topic);
    if (topic == SIDE_DATA)
        qos.reliable_reader_qos().times.heartbeat_response_delay = {0, 0};
    DataReader *reader =
        require(subscriber->create_datareader(make_topic(participant, side_topic_names[topic]), qos,
                                              waits ? nullptr : &endpoints[topic]));
    if (!waits)
        return;
    awaited = reader;
    waiting = &endpoints[topic];
    waitset = std::make_unique<WaitSet>();
    reader->get_statuscondition().set_enabled_statuses(StatusMask::data_available());
    waitset->attach_condition(reader->get_statuscondition());
}

bool side_is_matched(enum side_topic writer)
{
    PublicationMatchedStatus status;
    endpoints[writer].writer->get_publication_matched_status(status);
    return status.current_count;
}

bool side_write(enum side_topic topic, uint32_t seq)
{
    Endpoint &endpoint = endpoints[topic];
    endpoint.written.seq(seq);
    endpoint.plain_written.seq(seq);
    return write(endpoint.writer,
                 shares ? static_cast<void *>(&endpoint.plain_written) : &endpoint.written);
}

// It holds nothing back.
void side_flush(enum side_topic)
{
}

void side_wait(int64_t timeout)
{
    static ConditionSeq active;
    Duration_t span(static_cast<int32_t>(timeout / SECOND),
                    static_cast<uint32_t>(timeout % SECOND));
    if (waitset->wait(active, span) == RETCODE_OK)
        waiting->on_data_available(awaited);
}

void side_replace_visitor(void)
{
    leave(visitor);
    visitor = join();
    Topic *topic = make_topic(visitor, "Visits");
    require(visitor->create_publisher(PUBLISHER_QOS_DEFAULT)
                ->create_datawriter(topic, DATAWRITER_QOS_DEFAULT));
    require(visitor->create_subscriber(SUBSCRIBER_QOS_DEFAULT)
                ->create_datareader(topic, DATAREADER_QOS_DEFAULT));
}

void side_close(void)
{
    waitset.reset();
    subscriber->delete_contained_entities(); // first, since its listeners write
    leave(visitor);
    leave(participant);
}
