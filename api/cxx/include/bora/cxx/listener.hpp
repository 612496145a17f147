/* Listeners. They run one at a time on the engine's dispatcher thread, and may make any call. An
 * exception that leaves one is reported and goes no further. A status goes to the entity's own
 * listener if its mask has that status, or else to its nearest ancestor's that has. */
#pragma once

#include <bora/cxx/pub.hpp>
#include <bora/cxx/sub.hpp>

namespace dds::topic
{

template <class T> class TopicListener
{
  public:
    virtual ~TopicListener() = default;
    virtual void on_inconsistent_topic(Topic<T> &,
                                       const core::status::InconsistentTopicStatus &) = 0;
};

template <class T> class NoOpTopicListener : public virtual TopicListener<T>
{
  public:
    void on_inconsistent_topic(Topic<T> &, const core::status::InconsistentTopicStatus &) override
    {
    }
};

class AnyTopicListener
{
  public:
    virtual ~AnyTopicListener() = default;
    virtual void on_inconsistent_topic(AnyTopic &,
                                       const core::status::InconsistentTopicStatus &) = 0;
};

class NoOpAnyTopicListener : public virtual AnyTopicListener
{
  public:
    void on_inconsistent_topic(AnyTopic &, const core::status::InconsistentTopicStatus &) override
    {
    }
};

} // namespace dds::topic

namespace dds::pub
{

template <class T> class DataWriterListener
{
  public:
    virtual ~DataWriterListener() = default;
    virtual void on_offered_deadline_missed(DataWriter<T> &,
                                            const core::status::OfferedDeadlineMissedStatus &) = 0;
    virtual void
    on_offered_incompatible_qos(DataWriter<T> &,
                                const core::status::OfferedIncompatibleQosStatus &) = 0;
    virtual void on_liveliness_lost(DataWriter<T> &,
                                    const core::status::LivelinessLostStatus &) = 0;
    virtual void on_publication_matched(DataWriter<T> &,
                                        const core::status::PublicationMatchedStatus &) = 0;
};

template <class T> class NoOpDataWriterListener : public virtual DataWriterListener<T>
{
  public:
    void on_offered_deadline_missed(DataWriter<T> &,
                                    const core::status::OfferedDeadlineMissedStatus &) override
    {
    }
    void on_offered_incompatible_qos(DataWriter<T> &,
                                     const core::status::OfferedIncompatibleQosStatus &) override
    {
    }
    void on_liveliness_lost(DataWriter<T> &, const core::status::LivelinessLostStatus &) override
    {
    }
    void on_publication_matched(DataWriter<T> &,
                                const core::status::PublicationMatchedStatus &) override
    {
    }
};

class AnyDataWriterListener
{
  public:
    virtual ~AnyDataWriterListener() = default;
    virtual void on_offered_deadline_missed(AnyDataWriter &,
                                            const core::status::OfferedDeadlineMissedStatus &) = 0;
    virtual void
    on_offered_incompatible_qos(AnyDataWriter &,
                                const core::status::OfferedIncompatibleQosStatus &) = 0;
    virtual void on_liveliness_lost(AnyDataWriter &,
                                    const core::status::LivelinessLostStatus &) = 0;
    virtual void on_publication_matched(AnyDataWriter &,
                                        const core::status::PublicationMatchedStatus &) = 0;
};

class NoOpAnyDataWriterListener : public virtual AnyDataWriterListener
{
  public:
    void on_offered_deadline_missed(AnyDataWriter &,
                                    const core::status::OfferedDeadlineMissedStatus &) override
    {
    }
    void on_offered_incompatible_qos(AnyDataWriter &,
                                     const core::status::OfferedIncompatibleQosStatus &) override
    {
    }
    void on_liveliness_lost(AnyDataWriter &, const core::status::LivelinessLostStatus &) override
    {
    }
    void on_publication_matched(AnyDataWriter &,
                                const core::status::PublicationMatchedStatus &) override
    {
    }
};

class PublisherListener : public virtual AnyDataWriterListener
{
};

class NoOpPublisherListener : public virtual PublisherListener,
                              public virtual NoOpAnyDataWriterListener
{
};

} // namespace dds::pub

namespace dds::sub
{

template <class T> class DataReaderListener
{
  public:
    using ref_type = std::shared_ptr<DataReaderListener>;
    virtual ~DataReaderListener() = default;
    virtual void
    on_requested_deadline_missed(DataReader<T> &,
                                 const core::status::RequestedDeadlineMissedStatus &) = 0;
    virtual void
    on_requested_incompatible_qos(DataReader<T> &,
                                  const core::status::RequestedIncompatibleQosStatus &) = 0;
    virtual void on_sample_rejected(DataReader<T> &,
                                    const core::status::SampleRejectedStatus &) = 0;
    virtual void on_liveliness_changed(DataReader<T> &,
                                       const core::status::LivelinessChangedStatus &) = 0;
    virtual void on_data_available(DataReader<T> &) = 0;
    virtual void on_subscription_matched(DataReader<T> &,
                                         const core::status::SubscriptionMatchedStatus &) = 0;
    virtual void on_sample_lost(DataReader<T> &, const core::status::SampleLostStatus &) = 0;
};

template <class T> class NoOpDataReaderListener : public virtual DataReaderListener<T>
{
  public:
    void on_requested_deadline_missed(DataReader<T> &,
                                      const core::status::RequestedDeadlineMissedStatus &) override
    {
    }
    void
    on_requested_incompatible_qos(DataReader<T> &,
                                  const core::status::RequestedIncompatibleQosStatus &) override
    {
    }
    void on_sample_rejected(DataReader<T> &, const core::status::SampleRejectedStatus &) override
    {
    }
    void on_liveliness_changed(DataReader<T> &,
                               const core::status::LivelinessChangedStatus &) override
    {
    }
    void on_data_available(DataReader<T> &) override
    {
    }
    void on_subscription_matched(DataReader<T> &,
                                 const core::status::SubscriptionMatchedStatus &) override
    {
    }
    void on_sample_lost(DataReader<T> &, const core::status::SampleLostStatus &) override
    {
    }
};

class AnyDataReaderListener
{
  public:
    using ref_type = std::shared_ptr<AnyDataReaderListener>;
    virtual ~AnyDataReaderListener() = default;
    virtual void
    on_requested_deadline_missed(AnyDataReader &,
                                 const core::status::RequestedDeadlineMissedStatus &) = 0;
    virtual void
    on_requested_incompatible_qos(AnyDataReader &,
                                  const core::status::RequestedIncompatibleQosStatus &) = 0;
    virtual void on_sample_rejected(AnyDataReader &,
                                    const core::status::SampleRejectedStatus &) = 0;
    virtual void on_liveliness_changed(AnyDataReader &,
                                       const core::status::LivelinessChangedStatus &) = 0;
    virtual void on_data_available(AnyDataReader &) = 0;
    virtual void on_subscription_matched(AnyDataReader &,
                                         const core::status::SubscriptionMatchedStatus &) = 0;
    virtual void on_sample_lost(AnyDataReader &, const core::status::SampleLostStatus &) = 0;
};

class NoOpAnyDataReaderListener : public virtual AnyDataReaderListener
{
  public:
    void on_requested_deadline_missed(AnyDataReader &,
                                      const core::status::RequestedDeadlineMissedStatus &) override
    {
    }
    void
    on_requested_incompatible_qos(AnyDataReader &,
                                  const core::status::RequestedIncompatibleQosStatus &) override
    {
    }
    void on_sample_rejected(AnyDataReader &, const core::status::SampleRejectedStatus &) override
    {
    }
    void on_liveliness_changed(AnyDataReader &,
                               const core::status::LivelinessChangedStatus &) override
    {
    }
    void on_data_available(AnyDataReader &) override
    {
    }
    void on_subscription_matched(AnyDataReader &,
                                 const core::status::SubscriptionMatchedStatus &) override
    {
    }
    void on_sample_lost(AnyDataReader &, const core::status::SampleLostStatus &) override
    {
    }
};

class SubscriberListener : public virtual AnyDataReaderListener
{
  public:
    using ref_type = std::shared_ptr<SubscriberListener>;
    virtual void on_data_on_readers(Subscriber &) = 0;
};

class NoOpSubscriberListener : public virtual SubscriberListener,
                               public virtual NoOpAnyDataReaderListener
{
  public:
    void on_data_on_readers(Subscriber &) override
    {
    }
};

} // namespace dds::sub

namespace dds::domain
{

class DomainParticipantListener : public virtual pub::PublisherListener,
                                  public virtual sub::SubscriberListener,
                                  public virtual topic::AnyTopicListener
{
};

class NoOpDomainParticipantListener : public virtual DomainParticipantListener,
                                      public virtual pub::NoOpPublisherListener,
                                      public virtual sub::NoOpSubscriberListener,
                                      public virtual topic::NoOpAnyTopicListener
{
};

} // namespace dds::domain

namespace bora::cxx
{

template <class Observer, class Topic>
void notify_topic(void *object, Link &&entity, const bora_status &status)
{
    using namespace dds::core::status;
    auto &observer = *static_cast<Observer *>(object);
    Topic topic(std::move(entity));
    observer.on_inconsistent_topic(topic, InconsistentTopicStatus(status));
}

template <class Observer, class Topic>
Listener topic_listener(Observer *observer, const dds::core::status::StatusMask &mask)
{
    return {observer, notify_topic<Observer, Topic>, mask};
}

template <class Observer, class Writer>
void notify_writer(void *object, Link &&entity, const bora_status &status)
{
    using namespace dds::core::status;
    auto &observer = *static_cast<Observer *>(object);
    Writer writer(std::move(entity));
    switch (status.kind) {
    case BORA_OFFERED_DEADLINE_MISSED:
        return observer.on_offered_deadline_missed(writer, OfferedDeadlineMissedStatus(status));
    case BORA_OFFERED_INCOMPATIBLE_QOS:
        return observer.on_offered_incompatible_qos(writer, OfferedIncompatibleQosStatus(status));
    case BORA_LIVELINESS_LOST:
        return observer.on_liveliness_lost(writer, LivelinessLostStatus(status));
    case BORA_PUBLICATION_MATCHED:
        return observer.on_publication_matched(writer, PublicationMatchedStatus(status));
    default:
        return;
    }
}

template <class Observer, class Writer>
Listener writer_listener(Observer *observer, const dds::core::status::StatusMask &mask)
{
    return {observer, notify_writer<Observer, Writer>, mask};
}

template <class Observer, class Reader>
void notify_reader(void *object, Link &&entity, const bora_status &status)
{
    using namespace dds::core::status;
    auto &observer = *static_cast<Observer *>(object);
    Reader reader(std::move(entity));
    switch (status.kind) {
    case BORA_REQUESTED_DEADLINE_MISSED:
        return observer.on_requested_deadline_missed(reader, RequestedDeadlineMissedStatus(status));
    case BORA_REQUESTED_INCOMPATIBLE_QOS:
        return observer.on_requested_incompatible_qos(reader,
                                                      RequestedIncompatibleQosStatus(status));
    case BORA_SAMPLE_REJECTED:
        return observer.on_sample_rejected(reader, SampleRejectedStatus(status));
    case BORA_LIVELINESS_CHANGED:
        return observer.on_liveliness_changed(reader, LivelinessChangedStatus(status));
    case BORA_DATA_AVAILABLE:
        return observer.on_data_available(reader);
    case BORA_SUBSCRIPTION_MATCHED:
        return observer.on_subscription_matched(reader, SubscriptionMatchedStatus(status));
    case BORA_SAMPLE_LOST:
        return observer.on_sample_lost(reader, SampleLostStatus(status));
    default:
        return;
    }
}

template <class Observer, class Reader>
Listener reader_listener(Observer *observer, const dds::core::status::StatusMask &mask)
{
    return {observer, notify_reader<Observer, Reader>, mask};
}

} // namespace bora::cxx
