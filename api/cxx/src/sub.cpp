#include "api/cxx/src/sub.hpp"

#include "api/cxx/src/builtin.hpp"

#include <bora/presentation.h>
#include <bora/sample_array.h>

#include <algorithm>
#include <cstring>
#include <ostream>

using namespace bora::cxx;
using namespace dds::sub::status;
using dds::core::InstanceHandle;
using dds::core::status::StatusMask;

static_assert(sizeof(dds::sub::SampleInfo) == sizeof(bora_sample_info) &&
                  std::is_standard_layout_v<dds::sub::SampleInfo>,
              "a take fills SampleInfos as bora_sample_infos");

namespace bora::cxx
{
namespace
{

/* Where the standard's three masks lie among the C API's bits. */
constexpr int view_shift = 2, instance_shift = 4;

void point_at(Batch &batch, bora_sample_array &array)
{
    array.samples = batch.samples;
    array.infos = reinterpret_cast<bora_sample_info *>(batch.infos.data());
    array.capacity = batch.infos.size();
}

int grow_batch(bora_sample_array *array, size_t count) noexcept
{
    auto &batch = *static_cast<Batch *>(array->context);
    try {
        batch.reserve(count);
    } catch (...) {
        return -ENOMEM;
    }
    point_at(batch, *array);
    return 0;
}

int grow_loans(bora_sample_array *array, size_t count) noexcept
{
    auto &loans = *static_cast<std::vector<bora_loan> *>(array->context);
    try {
        loans.resize(count);
    } catch (...) {
        return -ENOMEM;
    }
    array->samples = loans.data();
    array->capacity = count;
    return 0;
}

/* The C API gives a sample without data for each change of an instance's state. Cyclone DDS gives
 * none beside a sample with data that is as new to the program, which shows that state too. */
void hide_implied_events(Batch &batch)
{
    auto *infos = reinterpret_cast<bora_sample_info *>(batch.infos.data());
    std::vector<std::pair<bora_instance, uint32_t>> &order = batch.by_instance;
    order.clear();
    for (uint32_t i = 0; i < batch.length; i++)
        order.emplace_back(infos[i].instance, i);
    std::sort(order.begin(), order.end());

    for (size_t first = 0, end; first < order.size(); first = end) {
        uint32_t states_with_data = 0, later = 0;
        for (end = first; end < order.size() && order[end].first == order[first].first; end++)
            if (infos[order[end].second].kind == BORA_SAMPLE_DATA)
                states_with_data |= infos[order[end].second].sample_state;
        for (size_t i = end; i-- > first;) {
            bora_sample_info &info = infos[order[i].second];
            if (info.kind != BORA_SAMPLE_DATA && info.sample_state & states_with_data)
                info.instance = BORA_NO_INSTANCE;
            else
                info.sample_rank = later++;
        }
    }

    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch.length; i++) {
        if (infos[i].kind != BORA_SAMPLE_DATA && infos[i].instance == BORA_NO_INSTANCE)
            continue;
        if (kept != i) {
            infos[kept] = infos[i];
            batch.swap(kept, i);
        }
        kept++;
    }
    batch.length = kept;
}

/* The serialised samples that one read or take has chosen. */
class Loans
{
    bora_reader *reader_;

  public:
    Loans(bora_reader *reader, const bora_selector *selector, bool take, uint32_t most)
        : reader_(reader)
    {
        bora_sample_array array{};
        array.lends = true;
        array.grow = grow_loans;
        array.context = &loans;
        loans.resize(check((take ? bora_take_all : bora_read_all)(reader, selector, &array, most)));
    }
    Loans(const Loans &) = delete;
    Loans &operator=(const Loans &) = delete;
    ~Loans()
    {
        bora_return_loans(reader_, loans.data(), loans.size());
    }

    /* `convert` fills one of the batch's samples from a loan. */
    template <class Convert> void copy_to(Batch &batch, Convert convert) const
    {
        batch.reserve(loans.size());
        batch.length = static_cast<uint32_t>(loans.size());
        for (size_t i = 0; i < loans.size(); i++) {
            batch.infos[i] = dds::sub::SampleInfo(loans[i].info);
            convert(loans[i], i);
        }
    }

    std::vector<bora_loan> loans;
};

Link make_reader(const dds::sub::Subscriber &subscriber, const dds::topic::TopicDescription &topic,
                 const Policies &initial, const Listener &observer, Batch *(*create_batch)())
{
    check_ignore_local(initial, subscriber.participant());
    NativeQos native(initial, READERS);
    auto create = [&](ReaderCore &core, const bora_listener &listener) {
        bora_reader_options options{};
        options.qos = native.qos;
        options.listener = listener;
        options.instance_events = true;
        options.subscriber = open_core<EntityCore>(subscriber).as<bora_subscriber>();
        if (topic.is(FILTERED_TOPICS)) {
            options.filtered_topic = core_of<FilteredTopicCore>(topic).handle;
            core.use_function(core_of<FilteredTopicCore>(topic).function, options);
        }
        bora_reader *created;
        check_qos(bora_reader_create(topic_of(topic).as<bora_topic>(), &options, &created));
        return created;
    };
    return EntityCore::make<ReaderCore>(observer, create, subscriber, topic, initial, create_batch);
}

} // namespace

uint32_t to_states(const DataState &state)
{
    return (state.sample_state().to_ulong() & 3) |
           (state.view_state().to_ulong() & 3) << view_shift |
           (state.instance_state().to_ulong() & 7) << instance_shift;
}

Batch::~Batch() = default;

void Batch::reserve(size_t count)
{
    if (count <= infos.size())
        return;
    infos.clear(); /* so that it has no room if growing fails */
    samples = grow(count);
    infos.resize(count);
}

void SharedBatch::release(Batch *batch) noexcept
{
    if (batch->users.fetch_sub(1, std::memory_order_acq_rel) == 1)
        delete batch;
}

ReaderCore::ReaderCore(const dds::sub::Subscriber &subscriber,
                       const dds::topic::TopicDescription &of, const Policies &initial,
                       Batch *(*create_batch)())
    : EndpointCore(subscriber, of, READERS, initial, reader_statuses),
      is_builtin(topic_of(of).is_builtin), create_batch_(create_batch)
{
}

ReaderCore::~ReaderCore()
{
    for (const auto &batch : batches_)
        SharedBatch dropped(batch.load(std::memory_order_relaxed));
}

/* One of the reader's own if the program holds few enough, or else one that the result alone has.
 */
SharedBatch ReaderCore::free_batch()
{
    for (auto &slot : batches_) {
        Batch *batch = slot.load(std::memory_order_acquire);
        uint32_t only_the_reader = 1;
        if (batch &&
            batch->users.compare_exchange_strong(only_the_reader, 2, std::memory_order_acquire))
            return SharedBatch(batch);
        if (batch)
            continue;
        Batch *fresh = create_batch_();
        fresh->users = 2;
        if (!slot.compare_exchange_strong(batch, fresh, std::memory_order_release,
                                          std::memory_order_relaxed))
            fresh->users = 1;
        return SharedBatch(fresh);
    }
    return SharedBatch(create_batch_());
}

SharedBatch ReaderCore::select(const bora_selector *selector, bool take, uint32_t most)
{
    SharedBatch shared = free_batch();
    Batch &batch = *shared.get();
    if (__builtin_expect(is_builtin, 0)) {
        Loans(reader(), selector, take, most).copy_to(batch, [&](const bora_loan &loan, size_t i) {
            decode_builtin(type, loan, static_cast<char *>(batch.samples) + i * type->sample_size);
        });
        return shared;
    }
    bora_sample_array array{};
    array.grow = grow_batch;
    array.context = &batch;
    point_at(batch, array);
    batch.length = check(take ? bora_take_all(reader(), selector, &array, most)
                              : bora_read_all(reader(), selector, &array, most));
    bool has_events = false;
    for (size_t i = 0; i < batch.length; i++) {
        if (__builtin_expect(batch.infos[i].valid(), 1))
            continue;
        has_events = true;
        if (!type->keyed) /* no key was decoded, so it would show an earlier sample's data */
            batch.clear(i);
    }
    if (has_events && batch.length > 1)
        hide_implied_events(batch);
    return shared;
}

void ReaderCore::use_function(const FilterFunction &function, bora_reader_options &options)
{
    if (!function)
        return;
    function_ = function;
    candidate_ = SharedBatch(create_batch_());
    candidate_.get()->reserve(1);
    options.filter_function = passes;
    options.context = this;
}

bool ReaderCore::passes(const bora_loan *sample, void *context) noexcept
{
    auto &core = *static_cast<ReaderCore *>(context);
    void *data = core.candidate_.get()->samples;
    try {
        return !sample->payload || (core.type->decode(sample->payload, sample->size, data) == 0 &&
                                    core.function_(data, dds::sub::SampleInfo(sample->info)));
    } catch (...) {
        warn("a filter function threw an exception, so a sample was dropped: %s", current_cause());
        return false;
    }
}

} // namespace bora::cxx

std::ostream &dds::core::operator<<(std::ostream &stream, const InstanceHandle &handle)
{
    return stream << handle.handle();
}

namespace dds::sub
{

core::Time SampleInfo::timestamp() const
{
    return to_time(info_.source_time);
}

DataState SampleInfo::state() const
{
    return {SampleState(info_.sample_state), ViewState(info_.view_state >> view_shift),
            InstanceState(info_.instance_state >> instance_shift)};
}

GenerationCount SampleInfo::generation_count() const
{
    return {static_cast<int32_t>(info_.disposed_generation),
            static_cast<int32_t>(info_.no_writers_generation)};
}

Rank SampleInfo::rank() const
{
    return {static_cast<int32_t>(info_.sample_rank), static_cast<int32_t>(info_.generation_rank),
            static_cast<int32_t>(info_.absolute_generation_rank)};
}

std::ostream &status::operator<<(std::ostream &stream, const DataState &state)
{
    static const char *const names[] = {"READ",
                                        "NOT_READ",
                                        "NEW",
                                        "NOT_NEW",
                                        "ALIVE",
                                        "NOT_ALIVE_DISPOSED",
                                        "NOT_ALIVE_NO_WRITERS"};
    const char *separator = "";
    for (size_t i = 0; i < std::size(names); i++)
        if (to_states(state) >> i & 1)
            stream << std::exchange(separator, " ") << names[i];
    return stream;
}

std::ostream &operator<<(std::ostream &stream, const Rank &rank)
{
    return stream << "sample " << rank.sample() << ", generation " << rank.generation()
                  << ", absolute generation " << rank.absolute_generation();
}

std::ostream &operator<<(std::ostream &stream, const SampleInfo &info)
{
    return stream << (info.valid() ? "data" : "no data") << " of instance "
                  << info.instance_handle() << " from " << info.publication_handle() << ": "
                  << info.state();
}

Subscriber::Subscriber(const domain::DomainParticipant &parent)
    : Subscriber(parent, parent.default_subscriber_qos())
{
}

Subscriber::Subscriber(const domain::DomainParticipant &parent, const qos::SubscriberQos &initial,
                       Listener *observer, const StatusMask &mask)
    : Entity(make_group(parent, SUBSCRIBERS, initial.policies(), group_listener(observer, mask),
                        bora_subscriber_create))
{
}

qos::SubscriberQos Subscriber::qos() const
{
    return get_qos<qos::SubscriberQos>(open_core<EntityCore>(*this).qos);
}

void Subscriber::qos(const qos::SubscriberQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

qos::DataReaderQos Subscriber::default_datareader_qos() const
{
    return get_qos<qos::DataReaderQos>(open_core<GroupCore>(*this).endpoint_defaults);
}

Subscriber &Subscriber::default_datareader_qos(const qos::DataReaderQos &replacement)
{
    set_defaults(open_core<GroupCore>(*this).endpoint_defaults, replacement.policies(), READERS);
    return *this;
}

void Subscriber::listener(Listener *observer, const StatusMask &mask)
{
    set_listener(group_listener(observer, mask));
}

void Subscriber::notify_datareaders()
{
    check(bora_subscriber_notify_readers(open_core<EntityCore>(*this).as<bora_subscriber>()));
}

const domain::DomainParticipant &Subscriber::participant() const
{
    return open_core<GroupCore>(*this).parent;
}

CoherentAccess::CoherentAccess(const Subscriber &subscriber) : subscriber_(subscriber)
{
    check(bora_subscriber_begin_access(open_core<EntityCore>(subscriber).as<bora_subscriber>()));
}

CoherentAccess::~CoherentAccess()
{
    end();
}

/* Ending fails only if the subscriber has been closed, which has ended it too. */
void CoherentAccess::end()
{
    Subscriber ended = std::move(subscriber_);
    if (const auto &object = ended.link().object)
        bora_subscriber_end_access(static_cast<EntityCore &>(*object).as<bora_subscriber>());
}

AnyDataReader::AnyDataReader(const Subscriber &parent, const topic::TopicDescription &of,
                             const qos::DataReaderQos &initial, const Listener &observer,
                             Batch *(*create_batch)())
    : Entity(make_reader(parent, of, initial.policies(), observer, create_batch))
{
}

const Subscriber &AnyDataReader::subscriber() const
{
    return open_core<ReaderCore>(*this).parent;
}

const topic::TopicDescription &AnyDataReader::topic_description() const
{
    return open_core<ReaderCore>(*this).topic;
}

qos::DataReaderQos AnyDataReader::qos() const
{
    return get_qos<qos::DataReaderQos>(open_core<EntityCore>(*this).qos);
}

void AnyDataReader::qos(const qos::DataReaderQos &replacement)
{
    open_core<EntityCore>(*this).set_qos(replacement.policies());
}

/* The C API refuses a reader that is owed no history, and the standard returns at once. */
void AnyDataReader::wait_for_historical_data(const core::Duration &timeout)
{
    int result =
        bora_reader_wait_history(open_core<ReaderCore>(*this).reader(), to_timeout(timeout));
    check(result == -EINVAL ? 0 : result);
}

SharedBatch AnyDataReader::select_all(bool take) const
{
    auto &core = open_core<ReaderCore>(*this);
    bora_selector selector{};
    selector.states = core.filter_states.load(std::memory_order_relaxed);
    return core.select(selector.states == BORA_ANY_STATE ? nullptr : &selector, take, UINT32_MAX);
}

SharedBatch AnyDataReader::select_some(const Selection &selection) const
{
    auto &core = open_core<ReaderCore>(*this);
    Query query(selection.query);
    bora_selector selector{};
    if (selection.has_state)
        selector.states = to_states(selection.state);
    else if (!query.is(READ_CONDITIONS | QUERY_CONDITIONS))
        selector.states = core.filter_states.load(std::memory_order_relaxed);
    selector.instance = selection.instance.handle();
    selector.next_instance = selection.next_instance;
    selector.query = query.is_nil() ? nullptr : native_query(query, core);
    if (selection.one_instance && selection.instance.is_nil())
        throw core::PreconditionNotMetError("the instance handle is nil");
    return core.select(&selector, selection.take, selection.max_samples);
}

AnyDataReader::Blobs AnyDataReader::select_blobs(bool take)
{
    using namespace org::eclipse::cyclonedds::topic;
    auto &core = open_core<ReaderCore>(*this);
    bora_selector selector{};
    selector.states = core.filter_states.load(std::memory_order_relaxed);
    SharedBatch batch(BatchOf<CDRBlob>::create());
    Loans(core.reader(), &selector, take, UINT32_MAX)
        .copy_to(*batch.get(), [&](const bora_loan &loan, size_t i) {
            CDRBlob &blob = static_cast<CDRBlob *>(batch.get()->samples)[i];
            const auto *bytes =
                static_cast<const uint8_t *>(loan.payload ? loan.payload : loan.key);
            if (!bytes)
                return;
            blob.kind(loan.payload ? BlobKind::Data : BlobKind::KeyOnly);
            memcpy(blob.encoding().data(), bytes, blob.encoding().size());
            blob.payload().assign(bytes + blob.encoding().size(),
                                  bytes + (loan.payload ? loan.size : loan.key_size));
        });
    return Blobs(std::move(batch));
}

DataState AnyDataReader::get_filter_state() const
{
    auto &core = open_core<ReaderCore>(*this);
    Lock lock(tree_mutex());
    return core.filter_state;
}

void AnyDataReader::set_filter_state(const DataState &state)
{
    auto &core = open_core<ReaderCore>(*this);
    Lock lock(tree_mutex());
    core.filter_state = state;
    core.filter_states.store(to_states(state), std::memory_order_relaxed);
}

InstanceHandle AnyDataReader::find_key(const void *sample) const
{
    auto &core = open_core<ReaderCore>(*this);
    bora_instance instance;
    /* The C types of the built-in topics begin with their key, as the C++ ones do. */
    int result = bora_reader_lookup(core.reader(), sample, &instance);
    check(result == -ENOENT ? 0 : result);
    return instance;
}

void AnyDataReader::get_key(const InstanceHandle &handle, void *sample) const
{
    auto &core = open_core<ReaderCore>(*this);
    check_key(core.is_builtin ? get_builtin_key(core.reader(), handle.handle(), sample)
                              : bora_reader_key(core.reader(), handle.handle(), sample));
}

} // namespace dds::sub
