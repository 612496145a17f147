/* The ISO C++ API, with default settings. The same source is built on Bora and on Cyclone DDS. */
#include "bench/contest/side.h"
#include "keyed_seq.hpp"

#include <dds/dds.hpp>
#include <err.h>
#include <optional>

namespace
{

using namespace dds::core;
using Participant = dds::domain::DomainParticipant;
using Topic = dds::topic::Topic<KeyedSeq>;
using Writer = dds::pub::DataWriter<KeyedSeq>;
using Reader = dds::sub::DataReader<KeyedSeq>;

struct Endpoint : dds::sub::NoOpDataReaderListener<KeyedSeq> {
    void on_data_available(Reader &source) override
    {
        for (const auto &taken : source.take())
            if (taken.info().valid())
                side_heard(topic, taken.data().seq(),
                           SIDE_FIXED_SIZE + taken.data().baggage().size());
    }

    side_topic topic = SIDE_PING;
    Writer writer = null;
    Reader reader = null;
    KeyedSeq sample;
};

struct Visitor {
    Participant participant{0};
    Topic topic{participant, "Visits"};
    Writer writer{dds::pub::Publisher(participant), topic};
    Reader reader{dds::sub::Subscriber(participant), topic};
};

struct Side {
    Participant participant{0};
    Endpoint endpoints[SIDE_TOPICS], *waiting = nullptr;
    std::optional<cond::WaitSet> waitset;
    cond::WaitSet::ConditionSeq triggered;
    std::optional<Visitor> visitor;
} * side;

template <class Qos> Qos qos_of(side_topic topic)
{
    Qos qos;
    qos << policy::Reliability::Reliable(Duration(0, SIDE_BLOCKING_NS))
        << (topic == SIDE_DATA ? policy::History::KeepAll() : policy::History::KeepLast(1));
    return qos;
}

} // namespace

void side_open(const char *tuning)
{
    if (tuning)
        errx(EXIT_FAILURE, "there is no tuning '%s'", tuning);
    side = new Side;
}

void side_add_writer(side_topic topic, uint32_t size)
{
    Endpoint &endpoint = side->endpoints[topic];
    endpoint.sample.baggage().assign(size - SIDE_FIXED_SIZE, SIDE_BAGGAGE_FILL);
    endpoint.writer = Writer(dds::pub::Publisher(side->participant),
                             Topic(side->participant, side_topic_names[topic]),
                             qos_of<dds::pub::qos::DataWriterQos>(topic));
}

void side_add_reader(side_topic topic, bool waits)
{
    Endpoint &endpoint = side->endpoints[topic];
    endpoint.topic = topic;
    endpoint.reader = Reader(
        dds::sub::Subscriber(side->participant), Topic(side->participant, side_topic_names[topic]),
        qos_of<dds::sub::qos::DataReaderQos>(topic), waits ? nullptr : &endpoint,
        waits ? status::StatusMask::none() : status::StatusMask::data_available());
    if (!waits)
        return;
    side->waiting = &endpoint;
    cond::StatusCondition condition(endpoint.reader);
    condition.enabled_statuses(status::StatusMask::data_available());
    side->waitset.emplace().attach_condition(condition);
}

bool side_is_matched(side_topic writer)
{
    return side->endpoints[writer].writer.publication_matched_status().current_count() > 0;
}

bool side_write(side_topic topic, uint32_t seq)
{
    Endpoint &endpoint = side->endpoints[topic];
    endpoint.sample.seq(seq);
    try {
        endpoint.writer.write(endpoint.sample);
    } catch (const TimeoutError &) {
        return false;
    }
    return true;
}

void side_flush(side_topic)
{
    /* Nothing is held back. */
}

void side_wait(int64_t timeout)
{
    constexpr int64_t second = 1000000000;
    side->triggered.clear();
    try {
        side->waitset->wait(side->triggered, Duration(timeout / second, timeout % second));
    } catch (const TimeoutError &) {
        return;
    }
    side->waiting->on_data_available(side->waiting->reader);
}

void side_replace_visitor(void)
{
    side->visitor.emplace();
}

void side_close(void)
{
    for (Endpoint &endpoint : side->endpoints) /* first, since their listeners write */
        if (endpoint.reader != null)
            endpoint.reader.listener(nullptr, status::StatusMask::none());
    delete side;
}
