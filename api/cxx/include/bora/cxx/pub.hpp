/* Publishers and writers. */
#pragma once

#include <bora/cxx/topic.hpp>

namespace bora::cxx
{
template <class Observer, class Writer>
Listener writer_listener(Observer *observer, const dds::core::status::StatusMask &mask);
} // namespace bora::cxx

namespace dds::pub
{

class PublisherListener;
template <class T> class DataWriterListener;

class BORA_API Publisher : public core::Entity
{
    BORA_CXX_REFERENCE(Publisher, Entity)

    using Listener = PublisherListener;

    Publisher(const domain::DomainParticipant &parent);
    Publisher(const domain::DomainParticipant &parent, const qos::PublisherQos &initial,
              Listener *observer = nullptr,
              const core::status::StatusMask &mask = core::status::StatusMask::none());
    Publisher(const Entity &any) : Entity(any.as(bora::cxx::PUBLISHERS))
    {
    }

    BORA_CXX_QOS_ACCESS(Publisher, dds::pub::qos::PublisherQos)
    dds::pub::qos::DataWriterQos default_datawriter_qos() const;
    Publisher &default_datawriter_qos(const dds::pub::qos::DataWriterQos &replacement);

    void listener(Listener *observer, const core::status::StatusMask &mask);
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }

    void wait_for_acknowledgments(const core::Duration &timeout);
    const domain::DomainParticipant &participant() const;
};

/* What the publisher's writers write until end(), or the end of this object, is one coherent set.
 */
class BORA_API CoherentSet
{
    Publisher publisher_; /* null unless a set is open */

  public:
    explicit CoherentSet(const Publisher &publisher);
    CoherentSet(const CoherentSet &) = delete;
    CoherentSet &operator=(const CoherentSet &) = delete;
    ~CoherentSet();
    void end();
};

/* Holds back what the publisher's writers write until resume(), or the end of this object, so that
 * it is sent together. Samples may go sooner, as bora_suspend_publications() describes. */
class BORA_API SuspendedPublication
{
    Publisher publisher_; /* null once it has resumed */

  public:
    explicit SuspendedPublication(const Publisher &publisher);
    SuspendedPublication(const SuspendedPublication &) = delete;
    SuspendedPublication &operator=(const SuspendedPublication &) = delete;
    ~SuspendedPublication();
    void resume();
};

class BORA_API AnyDataWriter : public core::Entity
{
    BORA_CXX_REFERENCE(AnyDataWriter, Entity)

    AnyDataWriter(const Entity &any) : Entity(any.as(bora::cxx::WRITERS))
    {
    }

    const Publisher &publisher() const;
    const topic::TopicDescription &topic_description() const;
    BORA_CXX_QOS_ACCESS(AnyDataWriter, dds::pub::qos::DataWriterQos)
    void wait_for_acknowledgments(const core::Duration &timeout);
    void assert_liveliness();

    core::status::LivelinessLostStatus liveliness_lost_status() const
    {
        return core::status::LivelinessLostStatus(take_status(BORA_LIVELINESS_LOST));
    }
    core::status::OfferedDeadlineMissedStatus offered_deadline_missed_status() const
    {
        return core::status::OfferedDeadlineMissedStatus(take_status(BORA_OFFERED_DEADLINE_MISSED));
    }
    core::status::OfferedIncompatibleQosStatus offered_incompatible_qos_status() const
    {
        return core::status::OfferedIncompatibleQosStatus(
            take_status(BORA_OFFERED_INCOMPATIBLE_QOS));
    }
    core::status::PublicationMatchedStatus publication_matched_status() const
    {
        return core::status::PublicationMatchedStatus(take_status(BORA_PUBLICATION_MATCHED));
    }

    /* Cyclone DDS's own. Batching holds no sample back, so it and flushing change nothing. */
    void set_batch(bool) const
    {
        native();
    }
    void write_flush() const
    {
        native();
    }
    bool is_loan_supported() const
    {
        return native() != nullptr;
    }
    void write_cdr(const org::eclipse::cyclonedds::topic::CDRBlob &sample,
                   const core::Time &timestamp = core::Time::invalid());

  protected:
    /* Names an instance by the key of `sample` or, if that is null, by `handle`. */
    struct Instance {
        const void *sample;
        core::InstanceHandle handle;
    };

    AnyDataWriter(const Publisher &parent, const topic::AnyTopic &of,
                  const dds::pub::qos::DataWriterQos &initial, const bora::cxx::Listener &observer);
    void write_sample(const void *sample);
    void write_sample(const void *sample, const core::Time &timestamp);
    core::InstanceHandle register_key(const void *sample);
    core::InstanceHandle find_key(const void *sample) const;
    void get_key(const core::InstanceHandle &handle, void *sample) const;
    void unregister(const Instance &instance, const core::Time &timestamp);
    void dispose(const Instance &instance, const core::Time &timestamp);
    void *lend(std::shared_ptr<void> (*create)());
    void end_loan(const void *sample);
};

/* A handle that comes with a sample is not needed, and not used. */
template <class T> class DataWriter : public AnyDataWriter
{
    using Handle = core::InstanceHandle;
    using Time = core::Time;

    BORA_CXX_REFERENCE(DataWriter, AnyDataWriter)

    using Listener = DataWriterListener<T>;

    DataWriter(const Publisher &parent, const dds::topic::Topic<T> &of)
        : AnyDataWriter(parent, of, parent.default_datawriter_qos(), {})
    {
    }
    DataWriter(const Publisher &parent, const dds::topic::Topic<T> &of,
               const dds::pub::qos::DataWriterQos &initial, Listener *observer = nullptr,
               const core::status::StatusMask &mask = core::status::StatusMask::none())
        : AnyDataWriter(parent, of, initial,
                        bora::cxx::writer_listener<Listener, DataWriter>(observer, mask))
    {
    }
    DataWriter(const Entity &any)
        : AnyDataWriter(any.as(bora::cxx::WRITERS, bora::cxx::type_of<T>()))
    {
    }

    void write(const T &sample)
    {
        write_sample(&sample);
    }
    void write(const T &sample, const Time &timestamp)
    {
        write_sample(&sample, timestamp);
    }
    void write(const T &sample, const Handle &, const Time &timestamp = Time::invalid())
    {
        write(sample, timestamp);
    }
    void write(const dds::topic::TopicInstance<T> &instance,
               const Time &timestamp = Time::invalid())
    {
        write(instance.sample(), timestamp);
    }
    template <class Iterator>
    void write(const Iterator &first, const Iterator &last, const Time &timestamp = Time::invalid())
    {
        for (Iterator at = first; at != last; ++at)
            write(*at, timestamp);
    }
    template <class Iterator, class HandleIterator>
    void write(const Iterator &first, const Iterator &last, const HandleIterator &,
               const HandleIterator &, const Time &timestamp = Time::invalid())
    {
        write(first, last, timestamp);
    }

    DataWriter &operator<<(const T &sample)
    {
        return write(sample), *this;
    }
    DataWriter &operator<<(const std::pair<T, Time> &timed)
    {
        return write(timed.first, timed.second), *this;
    }
    DataWriter &operator<<(const std::pair<T, Handle> &named)
    {
        return *this << named.first;
    }
    DataWriter &operator<<(DataWriter &(*manipulator)(DataWriter &))
    {
        return manipulator(*this);
    }
    DataWriter &operator<<(const dds::pub::qos::DataWriterQos &replacement)
    {
        return qos(replacement), *this;
    }

    /* Registering sends nothing, so it has no use for a time. */
    Handle register_instance(const T &key, const Time & = Time())
    {
        return register_key(&key);
    }
    /* Nil if the instance is not registered. */
    Handle lookup_instance(const T &key) const
    {
        return find_key(&key);
    }
    T &key_value(T &sample, const Handle &handle) const
    {
        return get_key(handle, &sample), sample;
    }
    dds::topic::TopicInstance<T> &key_value(dds::topic::TopicInstance<T> &instance,
                                            const Handle &handle) const
    {
        get_key(handle, &instance.sample());
        return instance.handle(handle);
    }
    DataWriter &unregister_instance(const Handle &handle, const Time &timestamp = Time::invalid())
    {
        return unregister({nullptr, handle}, timestamp), *this;
    }
    DataWriter &unregister_instance(const T &key, const Time &timestamp = Time::invalid())
    {
        return unregister({&key, {}}, timestamp), *this;
    }
    DataWriter &dispose_instance(const Handle &handle, const Time &timestamp = Time::invalid())
    {
        return dispose({nullptr, handle}, timestamp), *this;
    }
    DataWriter &dispose_instance(const T &key, const Time &timestamp = Time::invalid())
    {
        return dispose({&key, {}}, timestamp), *this;
    }

    dds::topic::Topic<T> topic() const
    {
        return topic_description();
    }
    void listener(Listener *observer, const core::status::StatusMask &mask)
    {
        set_listener(bora::cxx::writer_listener<Listener, DataWriter>(observer, mask));
    }
    Listener *listener() const
    {
        return static_cast<Listener *>(get_listener());
    }

    /* The rest is Cyclone DDS's own. */

    /* Lends a sample, until it is written or returned. It may hold an earlier loan's values. */
    T &loan_sample()
    {
        return *static_cast<T *>(
            lend([]() -> std::shared_ptr<void> { return std::make_shared<T>(); }));
    }
    void return_loan(T &sample)
    {
        end_loan(&sample);
    }

    void writedispose(const T &sample, const Time &timestamp = Time::invalid())
    {
        Handle handle = register_key(&sample); /* the write may end the sample's loan */
        write(sample, timestamp);
        dispose_instance(handle, timestamp);
    }
    void writedispose(const T &sample, const Handle &, const Time &timestamp = Time::invalid())
    {
        writedispose(sample, timestamp);
    }
};

} // namespace dds::pub
