#include "api/cxx/src/domain.hpp"

#include <bora/cxx/pub.hpp>
#include <bora/presentation.h>

#include <cstring>

using namespace bora::cxx;
using dds::core::InstanceHandle;
using dds::core::status::StatusMask;

namespace
{

class WriterCore : public EndpointCore<dds::pub::Publisher>
{
  public:
    WriterCore(const dds::pub::Publisher &publisher, const dds::topic::AnyTopic &of,
               const Policies &initial)
        : EndpointCore(publisher, of, WRITERS, initial, writer_statuses),
          topic_service_(of.qos().policy<policy::DurabilityService>())
    {
    }

    /* Cyclone DDS 0.10 has DurabilityService only in a topic's QoS. */
    NativeQos native_qos(const Policies &policies) const override
    {
        NativeQos native(policies, WRITERS);
        if (policies.get<policy::DurabilityService>() == policy::DurabilityService())
            native.set_service(topic_service_);
        return native;
    }

    bora_writer *writer() const
    {
        return as<bora_writer>();
    }

    /* `call` writes, and returns what the C API does. */
    template <class Call> void send(Call call)
    {
        int result = call();
        if (__builtin_expect(result == -ENOBUFS, 0)) {
            /* A best-effort writer that keeps all has filled its queue, and Cyclone DDS would wait.
             */
            auto longest = get_qos<dds::pub::qos::DataWriterQos>(qos)
                               .policy<policy::Reliability>()
                               .max_blocking_time();
            bora_writer_wait_acknowledged(writer(), to_timeout(longest));
            result = call();
        }
        check(result);
        if (last_write)
            last_write->note(writer());
    }

    void *lend(std::shared_ptr<void> (*create)())
    {
        Lock lock(loans_mutex_);
        size_t lent = lent_.load(std::memory_order_relaxed);
        if (lent == loans_.size())
            loans_.push_back(create());
        lent_.store(lent + 1, std::memory_order_relaxed);
        return loans_[lent].get();
    }

    /* False if the sample is not on loan. */
    bool end_loan(const void *sample)
    {
        if (__builtin_expect(!lent_.load(std::memory_order_relaxed), 1))
            return false;
        Lock lock(loans_mutex_);
        for (size_t i = 0, lent = lent_.load(std::memory_order_relaxed); i < lent; i++) {
            if (loans_[i].get() == sample) {
                loans_[i].swap(loans_[lent - 1]);
                lent_.store(lent - 1, std::memory_order_relaxed);
                return true;
            }
        }
        return false;
    }

  private:
    const policy::DurabilityService topic_service_;
    Mutex loans_mutex_;
    std::vector<std::shared_ptr<void>>
        loans_;                   /* the first `lent_` are out, and the rest are free */
    std::atomic<size_t> lent_{0}; /* changed under the mutex, and glanced at without */
};

Link make_publisher(const dds::domain::DomainParticipant &participant, const Policies &initial,
                    const Listener &observer)
{
    Link link = make_group(participant, PUBLISHERS, initial, observer, bora_publisher_create);
    static_cast<GroupCore &>(*link.object).endpoint_defaults =
        dds::pub::qos::DataWriterQos().policies();
    return link;
}

Link make_writer(const dds::pub::Publisher &publisher, const dds::topic::AnyTopic &topic,
                 const Policies &initial, const Listener &observer)
{
    check_ignore_local(initial, publisher.participant());
    auto create = [&](WriterCore &core, const bora_listener &listener) {
        NativeQos native = core.native_qos(initial);
        bora_writer_options options{};
        options.qos = native.qos;
        options.listener = listener;
        options.publisher = open_core<EntityCore>(publisher).as<bora_publisher>();
        bora_writer *created;
        check_qos(bora_writer_create(topic_of(core.topic).as<bora_topic>(), &options, &created));
        return created;
    };
    return EntityCore::make<WriterCore>(observer, create, publisher, topic, initial);
}

} // namespace

namespace dds::pub
{

Publisher::Publisher(const domain::DomainParticipant &parent)
    : Publisher(parent, parent.default_publisher_qos())
{
}

Publisher::Publisher(const domain::DomainParticipant &parent, const qos::PublisherQos &initial,
                     Listener *observer, const StatusMask &mask)
    : Entity(make_publisher(parent, initial.policies(), group_listener(observer, mask)))
{
}

qos::PublisherQos Publisher::qos() const
{
    return get_qos<qos::PublisherQos>(open_core<EntityCore>(*this).qos);
}

void Publisher::qos(const qos::PublisherQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

qos::DataWriterQos Publisher::default_datawriter_qos() const
{
    return get_qos<qos::DataWriterQos>(open_core<GroupCore>(*this).endpoint_defaults);
}

Publisher &Publisher::default_datawriter_qos(const qos::DataWriterQos &replacement)
{
    set_defaults(open_core<GroupCore>(*this).endpoint_defaults, replacement.policies(), WRITERS);
    return *this;
}

void Publisher::listener(Listener *observer, const StatusMask &mask)
{
    set_listener(group_listener(observer, mask));
}

void Publisher::wait_for_acknowledgments(const core::Duration &timeout)
{
    check(bora_publisher_wait_acknowledged(open_core<EntityCore>(*this).as<bora_publisher>(),
                                           to_timeout(timeout)));
}

const domain::DomainParticipant &Publisher::participant() const
{
    return open_core<GroupCore>(*this).parent;
}

/* As the standard has it, this does nothing unless the publisher offers coherent access. */
CoherentSet::CoherentSet(const Publisher &publisher) : publisher_(publisher)
{
    if (publisher.qos().policy<policy::Presentation>().coherent_access())
        check(bora_publisher_begin_coherent(open_core<EntityCore>(publisher).as<bora_publisher>()));
    else
        publisher_ = core::null;
}

CoherentSet::~CoherentSet()
{
    try {
        end();
    } catch (...) {
        warn("a coherent set could not be ended: %s", current_cause());
    }
}

void CoherentSet::end()
{
    if (publisher_.is_nil())
        return;
    int result = bora_publisher_end_coherent(core_of<EntityCore>(publisher_).as<bora_publisher>());
    check(result == -EIDRM ? 0 : result);
    publisher_ = core::null;
}

SuspendedPublication::SuspendedPublication(const Publisher &publisher) : publisher_(publisher)
{
    check(bora_suspend_publications(publisher.native()));
}

SuspendedPublication::~SuspendedPublication()
{
    resume();
}

/* Resuming fails only if the publisher has been closed, which has sent what it held. */
void SuspendedPublication::resume()
{
    Publisher resumed = std::move(publisher_);
    if (const auto &object = resumed.link().object)
        bora_resume_publications(static_cast<EntityCore &>(*object).handle);
}

AnyDataWriter::AnyDataWriter(const Publisher &parent, const topic::AnyTopic &of,
                             const qos::DataWriterQos &initial, const Listener &observer)
    : Entity(make_writer(parent, of, initial.policies(), observer))
{
}

const Publisher &AnyDataWriter::publisher() const
{
    return open_core<WriterCore>(*this).parent;
}

const topic::TopicDescription &AnyDataWriter::topic_description() const
{
    return open_core<WriterCore>(*this).topic;
}

qos::DataWriterQos AnyDataWriter::qos() const
{
    return get_qos<qos::DataWriterQos>(open_core<EntityCore>(*this).qos);
}

void AnyDataWriter::qos(const qos::DataWriterQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

void AnyDataWriter::wait_for_acknowledgments(const core::Duration &timeout)
{
    check(
        bora_writer_wait_acknowledged(open_core<WriterCore>(*this).writer(), to_timeout(timeout)));
}

void AnyDataWriter::assert_liveliness()
{
    check(bora_assert_liveliness(native()));
}

void AnyDataWriter::write_sample(const void *sample)
{
    auto &core = open_core<WriterCore>(*this);
    core.send([&] { return bora_write(core.writer(), sample); });
    core.end_loan(sample);
}

void AnyDataWriter::write_sample(const void *sample, const core::Time &timestamp)
{
    auto &core = open_core<WriterCore>(*this);
    core.send([&] { return bora_write_at(core.writer(), sample, to_timestamp(timestamp)); });
    core.end_loan(sample);
}

void AnyDataWriter::write_cdr(const org::eclipse::cyclonedds::topic::CDRBlob &sample,
                              const core::Time &timestamp)
{
    auto &core = open_core<WriterCore>(*this);
    if (sample.kind() != org::eclipse::cyclonedds::topic::BlobKind::Data)
        throw core::InvalidArgumentError("only a blob that has data can be written");
    core::ByteSeq payload(sample.encoding().begin(), sample.encoding().end());
    payload.insert(payload.end(), sample.payload().begin(), sample.payload().end());
    core.send([&] {
        return bora_write_payload(core.writer(), payload.data(), payload.size(),
                                  to_timestamp(timestamp));
    });
}

InstanceHandle AnyDataWriter::register_key(const void *sample)
{
    bora_instance instance;
    check(bora_register(open_core<WriterCore>(*this).writer(), sample, &instance));
    return instance;
}

InstanceHandle AnyDataWriter::find_key(const void *sample) const
{
    bora_instance instance;
    int result = bora_writer_lookup(open_core<WriterCore>(*this).writer(), sample, &instance);
    check(result == -ENOENT ? 0 : result);
    return instance;
}

void AnyDataWriter::get_key(const InstanceHandle &handle, void *sample) const
{
    check_key(bora_writer_key(open_core<WriterCore>(*this).writer(), handle.handle(), sample));
}

/* As in Cyclone DDS, unregistering a key that is not registered is no failure. */
void AnyDataWriter::unregister(const Instance &instance, const core::Time &timestamp)
{
    auto &core = open_core<WriterCore>(*this);
    InstanceHandle handle = instance.sample ? find_key(instance.sample) : instance.handle;
    if (!instance.sample || !handle.is_nil())
        core.send([&] {
            return bora_unregister_instance(core.writer(), handle.handle(),
                                            to_timestamp(timestamp));
        });
}

void AnyDataWriter::dispose(const Instance &instance, const core::Time &timestamp)
{
    auto &core = open_core<WriterCore>(*this);
    InstanceHandle handle = instance.sample ? register_key(instance.sample) : instance.handle;
    core.send([&] {
        return bora_dispose_instance(core.writer(), handle.handle(), to_timestamp(timestamp));
    });
}

void *AnyDataWriter::lend(std::shared_ptr<void> (*create)())
{
    return open_core<WriterCore>(*this).lend(create);
}

void AnyDataWriter::end_loan(const void *sample)
{
    if (!open_core<WriterCore>(*this).end_loan(sample))
        throw core::InvalidArgumentError("that sample is not on loan from this writer");
}

} // namespace dds::pub
