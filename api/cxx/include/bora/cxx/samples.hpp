/* Samples, and what a read or take returns. */
#pragma once

#include <bora/cxx/status.hpp>

#include <atomic>

namespace dds::sub
{

class GenerationCount
{
    int32_t disposed_ = 0, no_writers_ = 0;

  public:
    GenerationCount() = default;
    GenerationCount(int32_t after_dispose, int32_t after_no_writers)
        : disposed_(after_dispose), no_writers_(after_no_writers)
    {
    }
    int32_t disposed() const
    {
        return disposed_;
    }
    int32_t no_writers() const
    {
        return no_writers_;
    }
};

class Rank
{
    int32_t sample_ = 0, generation_ = 0, absolute_generation_ = 0;

  public:
    Rank() = default;
    Rank(int32_t of_sample, int32_t of_generation, int32_t absolute)
        : sample_(of_sample), generation_(of_generation), absolute_generation_(absolute)
    {
    }
    int32_t sample() const
    {
        return sample_;
    }
    int32_t generation() const
    {
        return generation_;
    }
    int32_t absolute_generation() const
    {
        return absolute_generation_;
    }
};

/* Only the C API's struct, so that a take fills an array of these directly. */
class BORA_API SampleInfo
{
    bora_sample_info info_{};

  public:
    SampleInfo()
    {
        info_.kind = BORA_SAMPLE_UNREGISTERED;
    }
    explicit SampleInfo(const bora_sample_info &info) : info_(info)
    {
    }

    /* If it is false, the sample has only its key, and tells of a change to its instance. */
    bool valid() const
    {
        return info_.kind == BORA_SAMPLE_DATA;
    }
    core::Time timestamp() const;
    status::DataState state() const;
    GenerationCount generation_count() const;
    Rank rank() const;
    core::InstanceHandle instance_handle() const
    {
        return info_.instance;
    }
    core::InstanceHandle publication_handle() const
    {
        return bora_instance_of_guid(info_.writer);
    }

    /* Bora's own: the writer's GUID, the sequence number, the sample's age and more. */
    const bora_sample_info &native() const
    {
        return info_;
    }
};

BORA_API std::ostream &operator<<(std::ostream &stream, const Rank &rank);
BORA_API std::ostream &operator<<(std::ostream &stream, const SampleInfo &info);

} // namespace dds::sub

namespace bora::cxx
{

/* The decoded samples of one read or take. A reader keeps a few of these and fills one again once
 * nothing else uses it, so a steady take allocates nothing. It may outlive its reader. */
class BORA_API Batch
{
  public:
    virtual ~Batch();

    void reserve(size_t count);
    /* Gives one sample its default value. */
    virtual void clear(size_t index) = 0;
    virtual void swap(size_t one, size_t other) = 0;

    std::vector<dds::sub::SampleInfo> infos;
    std::vector<std::pair<bora_instance, uint32_t>> by_instance; /* room for sorting them */
    void *samples = nullptr;
    uint32_t length = 0;
    /* Given up with release, which pairs with the acquire of whoever refills or deletes it. */
    std::atomic<uint32_t> users{1};

  private:
    /* Makes room for `count` samples, and returns the first. */
    virtual void *grow(size_t count) = 0;
};

class SharedBatch
{
    Batch *batch_ = nullptr;

  public:
    SharedBatch() = default;
    /* Takes over one of its `users`. */
    explicit SharedBatch(Batch *counted) : batch_(counted)
    {
    }
    static SharedBatch share(Batch *batch)
    {
        if (batch)
            batch->users.fetch_add(1, std::memory_order_relaxed);
        return SharedBatch(batch);
    }
    SharedBatch(const SharedBatch &other) : SharedBatch(share(other.batch_))
    {
    }
    SharedBatch(SharedBatch &&other) noexcept : batch_(std::exchange(other.batch_, nullptr))
    {
    }
    SharedBatch &operator=(SharedBatch other) noexcept
    {
        std::swap(batch_, other.batch_);
        return *this;
    }
    ~SharedBatch()
    {
        if (batch_)
            release(batch_);
    }
    Batch *get() const
    {
        return batch_;
    }

  private:
    BORA_API static void release(Batch *batch) noexcept;
};

template <class T> class BatchOf;

} // namespace bora::cxx

namespace dds::sub
{

/* A sample in a LoanedSamples. A copy keeps the sample for as long as it lasts. */
template <class T> class SampleRef
{
    friend bora::cxx::BatchOf<T>;
    bora::cxx::Batch *batch_ = nullptr;
    size_t index_ = 0;
    bora::cxx::SharedBatch kept_; /* null in the batch's own, or it would never be free */

    const bora::cxx::Batch &batch() const
    {
        if (!batch_)
            throw core::Error("this SampleRef refers to no sample");
        return *batch_;
    }

  public:
    using DataType = T;

    SampleRef() = default;
    SampleRef(const SampleRef &other)
        : batch_(other.batch_), index_(other.index_), kept_(bora::cxx::SharedBatch::share(batch_))
    {
    }
    SampleRef &operator=(SampleRef other)
    {
        batch_ = other.batch_;
        index_ = other.index_;
        kept_ = std::move(other.kept_);
        return *this;
    }

    const T &data() const
    {
        return static_cast<const T *>(batch().samples)[index_];
    }
    const SampleInfo &info() const
    {
        return batch().infos[index_];
    }
    const SampleRef *operator->() const
    {
        return this;
    }
    const SampleRef &delegate() const
    {
        return *this;
    }
};

template <class T> class Sample : public bora::cxx::Value<Sample<T>>
{
    BORA_CXX_FIELD(Sample, T, data)
    BORA_CXX_FIELD(Sample, SampleInfo, info)

    using DataType = T;

    Sample() : data_()
    {
    }
    Sample(T value, const SampleInfo &about) : data_(std::move(value)), info_(about)
    {
    }
    Sample(const SampleRef<T> &lent) : Sample(lent.data(), lent.info())
    {
    }
    T &data()
    {
        return data_;
    }
};

} // namespace dds::sub

template <class T> class bora::cxx::BatchOf final : public Batch
{
    std::vector<T> data_;

  public:
    std::vector<dds::sub::SampleRef<T>> references;

    static Batch *create()
    {
        return new BatchOf;
    }

    void *grow(size_t count) override
    {
        references.clear(); /* moving them would make them copies */
        references.resize(count);
        for (size_t i = 0; i < count; i++) {
            references[i].batch_ = this;
            references[i].index_ = i;
        }
        data_.resize(count);
        return data_.data();
    }
    void clear(size_t index) override
    {
        data_[index] = T();
    }
    void swap(size_t one, size_t other) override
    {
        std::swap(data_[one], data_[other]);
    }
};

namespace dds::sub
{

/* Copies share the samples, which last until the last copy goes, even if the reader is closed. */
template <class T> class LoanedSamples
{
    bora::cxx::SharedBatch batch_;

  public:
    using DataType = T;
    using value_type = SampleRef<T>;
    using const_iterator = typename std::vector<SampleRef<T>>::const_iterator;
    using iterator = const_iterator;

    LoanedSamples() = default;
    explicit LoanedSamples(bora::cxx::SharedBatch batch) : batch_(std::move(batch))
    {
    }

    uint32_t length() const
    {
        return batch_.get() ? batch_.get()->length : 0;
    }
    const_iterator begin() const
    {
        auto *batch = static_cast<const bora::cxx::BatchOf<T> *>(batch_.get());
        return batch ? batch->references.begin() : const_iterator();
    }
    const_iterator end() const
    {
        return begin() + length();
    }
    const SampleRef<T> &operator[](uint32_t index) const
    {
        return begin()[index];
    }
    const LoanedSamples *delegate() const
    {
        return this;
    }
};

template <class T> class SharedSamples : public LoanedSamples<T>
{
  public:
    SharedSamples() = default;
    SharedSamples(LoanedSamples<T> samples) : LoanedSamples<T>(std::move(samples))
    {
    }
};

template <class T> LoanedSamples<T> move(LoanedSamples<T> &samples)
{
    return std::move(samples);
}

} // namespace dds::sub

namespace org::eclipse::cyclonedds::topic
{

enum class BlobKind {
    Empty,
    KeyOnly,
    Data
};

/* A serialised sample or key. `encoding` is its encapsulation header. */
class CDRBlob
{
    using Header = std::array<char, 4>;
    BORA_CXX_FIELD(CDRBlob, Header, encoding)
    BORA_CXX_FIELD(CDRBlob, BlobKind, kind)
    BORA_CXX_FIELD(CDRBlob, dds::core::ByteSeq, payload)

    CDRBlob() : encoding_(), kind_(BlobKind::Empty)
    {
    }
    explicit CDRBlob(const Header &header, BlobKind holds, dds::core::ByteSeq bytes)
        : encoding_(header), kind_(holds), payload_(std::move(bytes))
    {
    }
    Header &encoding()
    {
        return encoding_;
    }
    BlobKind &kind()
    {
        return kind_;
    }
    dds::core::ByteSeq &payload()
    {
        return payload_;
    }
};

} // namespace org::eclipse::cyclonedds::topic
