/* What the C++ API's tests share. A failure prints its place and aborts the process. */
#pragma once

#include <dds/dds.hpp>

#include <iostream>
#include <set>
#include <thread>

#include "types.hpp"

using namespace dds::core;
using namespace dds::core::cond;
using namespace dds::core::policy;
using namespace dds::core::status;
using namespace dds::pub;
using namespace dds::pub::qos;
using namespace dds::sub;
using namespace dds::sub::cond;
using namespace dds::sub::qos;
using namespace dds::sub::status;
using namespace dds::topic;
using namespace dds::topic::qos;
using dds::domain::DomainParticipant;
using dds::domain::qos::DomainParticipantQos;
using test::Count;
using test::Joint;

[[noreturn]] void fail(const char *file, int line, const char *what);
bool add_test(const char *group, const char *name, void (*run)());
/* How often this thread has called operator new. */
uint64_t allocations();

#define TEST(group, name)                                                               \
    static void group##_##name();                                                       \
    static const bool group##_##name##_added = add_test(#group, #name, group##_##name); \
    static void group##_##name()

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__FILE__, __LINE__, #__VA_ARGS__))

#define THROWS(Kind, ...)                                                      \
    do {                                                                       \
        try {                                                                  \
            __VA_ARGS__;                                                       \
            fail(__FILE__, __LINE__, #__VA_ARGS__ " throws no " #Kind);        \
        } catch (const Kind &error) { /* NOLINT(bugprone-macro-parentheses) */ \
            CHECK(*error.what());                                              \
        }                                                                      \
    } while (0)

/* The test's alarm ends a wait that never would. */
#define AWAIT(...)         \
    while (!(__VA_ARGS__)) \
    dds_sleepfor(DDS_USECS(200))

inline TopicQos keep_all()
{
    return TopicQos() << Reliability::Reliable(Duration(60)) << History::KeepAll();
}

template <class T> struct Node {
    DomainParticipant participant{0};
    Topic<T> topic{participant, "Test"};
    Publisher publisher{participant};
    Subscriber subscriber{participant};
};

/* A writer and a reader that have matched. */
template <class T> struct Pair : Node<T> {
    DataWriter<T> writer;
    DataReader<T> reader;

    explicit Pair(const TopicQos &qos = keep_all())
        : writer(this->publisher, this->topic, qos), reader(this->subscriber, this->topic, qos)
    {
        AWAIT(writer.publication_matched_status().current_count() == 1);
        AWAIT(reader.subscription_matched_status().current_count() == 1);
    }

    /* Returns once the readers hold all that was written. */
    void settle()
    {
        writer.wait_for_acknowledgments(Duration::infinite());
    }

    void write(std::initializer_list<T> samples)
    {
        writer.write(samples.begin(), samples.end());
        settle();
    }
};

using Numbers = std::vector<int>;

inline Numbers angles(const LoanedSamples<Joint> &samples)
{
    std::multiset<int> sorted;
    for (const auto &sample : samples)
        sorted.insert(sample.info().valid() ? sample.data().angle() : -1);
    return {sorted.begin(), sorted.end()};
}

inline Joint joint(int id, int angle = 0)
{
    return Joint(id, angle, "a name that is too long for a string to hold in place");
}

/* Calls a function for new data. */
template <class T> struct OnData : NoOpDataReaderListener<T> {
    std::function<void(DataReader<T> &)> function;

    explicit OnData(std::function<void(DataReader<T> &)> given) : function(std::move(given))
    {
    }
    void on_data_available(DataReader<T> &reader) override
    {
        function(reader);
    }
};
