/* Instance handles, statuses, and the masks that name statuses and states. */
#pragma once

#include <bora/cxx/policy.hpp>
#include <bora/instance.h>
#include <bora/reader.h>

#include <bitset>
#include <iosfwd>

namespace dds::core
{

/* Names an entity, or an instance for all of a participant's writers and readers of its topic. */
class InstanceHandle : bora::cxx::Ordered<InstanceHandle>
{
    bora_instance handle_ = BORA_NO_INSTANCE;

  public:
    InstanceHandle() = default;
    InstanceHandle(null_type)
    {
    }
    InstanceHandle(bora_instance value) : handle_(value)
    {
    }

    static InstanceHandle nil()
    {
        return {};
    }
    bool is_nil() const
    {
        return handle_ == BORA_NO_INSTANCE;
    }
    int compare(const InstanceHandle &other) const
    {
        return (handle_ > other.handle_) - (handle_ < other.handle_);
    }
    bora_instance handle() const
    {
        return handle_;
    }
    const InstanceHandle *operator->() const
    {
        return this;
    }
    const InstanceHandle &delegate() const
    {
        return *this;
    }
};
using InstanceHandleSeq = std::vector<InstanceHandle>;

BORA_API std::ostream &operator<<(std::ostream &stream, const InstanceHandle &handle);

} // namespace dds::core

namespace bora::cxx
{

class Mask : public std::bitset<32>
{
  public:
    using MaskType = std::bitset<32>;

    Mask() = default;
    explicit Mask(uint32_t bits) : MaskType(bits)
    {
    }
    Mask(const MaskType &bits) : MaskType(bits)
    {
    }
};

/* What every status has. */
class Status
{
  public:
    Status() = default;
    explicit Status(const bora_status &status) : status_(status)
    {
    }

  protected:
    bora_status status_{};
};

class CountStatus : public Status
{
  public:
    using Status::Status;
    int32_t total_count() const
    {
        return static_cast<int32_t>(status_.total);
    }
    int32_t total_count_change() const
    {
        return static_cast<int32_t>(status_.total_change);
    }
};

class DeadlineStatus : public CountStatus
{
  public:
    using CountStatus::CountStatus;
    dds::core::InstanceHandle last_instance_handle() const
    {
        return status_.instance;
    }
};

class IncompatibleStatus : public CountStatus
{
    using Counts = dds::core::policy::QosPolicyCountSeq;
    uint32_t counts_[BORA_POLICY_IDS] = {};

  public:
    IncompatibleStatus() = default;
    explicit IncompatibleStatus(const bora_status &status) : CountStatus(status)
    {
        void *endpoint = status.reader ? static_cast<void *>(status.reader) : status.writer;
        bora_incompatible_counts(static_cast<bora_entity *>(endpoint), counts_);
    }
    dds::core::policy::QosPolicyId last_policy_id() const
    {
        return status_.policy;
    }
    /* Those that have failed, by id. An endpoint counts for each policy in which it fails. */
    Counts policies() const
    {
        Counts failed;
        for (uint32_t id = 0; id < BORA_POLICY_IDS; id++)
            if (counts_[id])
                failed.emplace_back(id, static_cast<int32_t>(counts_[id]));
        return failed;
    }
    const Counts &policies(Counts &copy) const
    {
        return copy = policies();
    }
};

class MatchedStatus : public CountStatus
{
  public:
    using CountStatus::CountStatus;
    int32_t current_count() const
    {
        return static_cast<int32_t>(status_.current);
    }
    int32_t current_count_change() const
    {
        return status_.current_change;
    }
};

} // namespace bora::cxx

namespace dds::core::status
{

class StatusMask : public bora::cxx::Mask
{
  public:
    using Mask::Mask;

    StatusMask &operator<<(const StatusMask &more)
    {
        return *this = *this | more;
    }
    StatusMask operator|(const StatusMask &more) const
    {
        return MaskType(*this) |= more;
    }

    static StatusMask all()
    {
        return StatusMask(0x7fe7);
    }
    static StatusMask none()
    {
        return {};
    }
    static StatusMask inconsistent_topic()
    {
        return StatusMask(BORA_INCONSISTENT_TOPIC);
    }
    static StatusMask offered_deadline_missed()
    {
        return StatusMask(BORA_OFFERED_DEADLINE_MISSED);
    }
    static StatusMask requested_deadline_missed()
    {
        return StatusMask(BORA_REQUESTED_DEADLINE_MISSED);
    }
    static StatusMask offered_incompatible_qos()
    {
        return StatusMask(BORA_OFFERED_INCOMPATIBLE_QOS);
    }
    static StatusMask requested_incompatible_qos()
    {
        return StatusMask(BORA_REQUESTED_INCOMPATIBLE_QOS);
    }
    static StatusMask sample_lost()
    {
        return StatusMask(BORA_SAMPLE_LOST);
    }
    static StatusMask sample_rejected()
    {
        return StatusMask(BORA_SAMPLE_REJECTED);
    }
    static StatusMask data_on_readers()
    {
        return StatusMask(BORA_DATA_ON_READERS);
    }
    static StatusMask data_available()
    {
        return StatusMask(BORA_DATA_AVAILABLE);
    }
    static StatusMask liveliness_lost()
    {
        return StatusMask(BORA_LIVELINESS_LOST);
    }
    static StatusMask liveliness_changed()
    {
        return StatusMask(BORA_LIVELINESS_CHANGED);
    }
    static StatusMask publication_matched()
    {
        return StatusMask(BORA_PUBLICATION_MATCHED);
    }
    static StatusMask subscription_matched()
    {
        return StatusMask(BORA_SUBSCRIPTION_MATCHED);
    }
};

class SampleRejectedState : public bora::cxx::Mask
{
  public:
    using Mask::Mask;
    static SampleRejectedState not_rejected()
    {
        return {};
    }
    static SampleRejectedState rejected_by_instances_limit()
    {
        return SampleRejectedState(1);
    }
    static SampleRejectedState rejected_by_samples_limit()
    {
        return SampleRejectedState(2);
    }
    static SampleRejectedState rejected_by_samples_per_instance_limit()
    {
        return SampleRejectedState(4);
    }
};

struct InconsistentTopicStatus : bora::cxx::CountStatus {
    using CountStatus::CountStatus;
};

struct SampleLostStatus : bora::cxx::CountStatus {
    using CountStatus::CountStatus;
};

struct LivelinessLostStatus : bora::cxx::CountStatus {
    using CountStatus::CountStatus;
};

struct SampleRejectedStatus : bora::cxx::CountStatus {
    using CountStatus::CountStatus;
    /* Bora's own reasons follow the standard's: 8 is too large, and 16 is malformed. */
    SampleRejectedState last_reason() const
    {
        return SampleRejectedState(1u << status_.reason >> 1);
    }
    InstanceHandle last_instance_handle() const
    {
        return status_.instance;
    }
};

struct LivelinessChangedStatus : bora::cxx::Status {
    using Status::Status;
    int32_t alive_count() const
    {
        return static_cast<int32_t>(status_.current);
    }
    int32_t not_alive_count() const
    {
        return static_cast<int32_t>(status_.not_alive);
    }
    int32_t alive_count_change() const
    {
        return status_.current_change;
    }
    int32_t not_alive_count_change() const
    {
        return status_.not_alive_change;
    }
    InstanceHandle last_publication_handle() const
    {
        return bora_instance_of_guid(status_.peer);
    }
};

struct OfferedDeadlineMissedStatus : bora::cxx::DeadlineStatus {
    using DeadlineStatus::DeadlineStatus;
};

struct RequestedDeadlineMissedStatus : bora::cxx::DeadlineStatus {
    using DeadlineStatus::DeadlineStatus;
};

struct OfferedIncompatibleQosStatus : bora::cxx::IncompatibleStatus {
    using IncompatibleStatus::IncompatibleStatus;
};

struct RequestedIncompatibleQosStatus : bora::cxx::IncompatibleStatus {
    using IncompatibleStatus::IncompatibleStatus;
};

struct PublicationMatchedStatus : bora::cxx::MatchedStatus {
    using MatchedStatus::MatchedStatus;
    InstanceHandle last_subscription_handle() const
    {
        return bora_instance_of_guid(status_.peer);
    }
};

struct SubscriptionMatchedStatus : bora::cxx::MatchedStatus {
    using MatchedStatus::MatchedStatus;
    InstanceHandle last_publication_handle() const
    {
        return bora_instance_of_guid(status_.peer);
    }
};

} // namespace dds::core::status

namespace dds::sub::status
{

class SampleState : public bora::cxx::Mask
{
  public:
    using Mask::Mask;
    static SampleState read()
    {
        return SampleState(1);
    }
    static SampleState not_read()
    {
        return SampleState(2);
    }
    static SampleState any()
    {
        return SampleState(0xffff);
    }
};

class ViewState : public bora::cxx::Mask
{
  public:
    using Mask::Mask;
    static ViewState new_view()
    {
        return ViewState(1);
    }
    static ViewState not_new_view()
    {
        return ViewState(2);
    }
    static ViewState any()
    {
        return ViewState(0xffff);
    }
};

class InstanceState : public bora::cxx::Mask
{
  public:
    using Mask::Mask;
    static InstanceState alive()
    {
        return InstanceState(1);
    }
    static InstanceState not_alive_disposed()
    {
        return InstanceState(2);
    }
    static InstanceState not_alive_no_writers()
    {
        return InstanceState(4);
    }
    static InstanceState not_alive_mask()
    {
        return InstanceState(6);
    }
    static InstanceState any()
    {
        return InstanceState(0xffff);
    }
};

class DataState : public bora::cxx::Value<DataState>
{
    BORA_CXX_FIELD(DataState, SampleState, sample_state)
    BORA_CXX_FIELD(DataState, ViewState, view_state)
    BORA_CXX_FIELD(DataState, InstanceState, instance_state)

    DataState(const SampleState &sample = SampleState::any(),
              const ViewState &view = ViewState::any(),
              const InstanceState &instance = InstanceState::any())
        : sample_state_(sample), view_state_(view), instance_state_(instance)
    {
    }
    DataState(const ViewState &view) : DataState(SampleState::any(), view)
    {
    }
    DataState(const InstanceState &instance)
        : DataState(SampleState::any(), ViewState::any(), instance)
    {
    }

    static DataState any()
    {
        return {};
    }
    static DataState any_data()
    {
        return InstanceState::alive();
    }
    static DataState new_data()
    {
        return any_data() << SampleState::not_read();
    }
    static DataState new_instance()
    {
        return any_data() << ViewState::new_view();
    }

    DataState &operator<<(const SampleState &state)
    {
        return sample_state(state);
    }
    DataState &operator<<(const ViewState &state)
    {
        return view_state(state);
    }
    DataState &operator<<(const InstanceState &state)
    {
        return instance_state(state);
    }
    const DataState &operator>>(SampleState &copy) const
    {
        copy = sample_state_;
        return *this;
    }
    const DataState &operator>>(ViewState &copy) const
    {
        copy = view_state_;
        return *this;
    }
    const DataState &operator>>(InstanceState &copy) const
    {
        copy = instance_state_;
        return *this;
    }
    bool operator==(const DataState &other) const
    {
        return sample_state_ == other.sample_state_ && view_state_ == other.view_state_ &&
               instance_state_ == other.instance_state_;
    }
};

BORA_API std::ostream &operator<<(std::ostream &stream, const DataState &state);

} // namespace dds::sub::status
