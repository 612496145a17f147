/* QoS and times as the C API has them. */
#pragma once

#include <bora/cxx/qos.hpp>
#include <bora/cxx/reference.hpp>

namespace bora::cxx
{

bora_duration to_nanoseconds(const dds::core::Duration &duration);
dds::core::Duration to_duration(bora_duration nanoseconds);
/* For a timeout or an option, where 0 would not mean no time. */
bora_duration to_timeout(const dds::core::Duration &duration);
/* An invalid time means now. */
bora_timestamp to_timestamp(const dds::core::Time &time);
dds::core::Time to_time(bora_timestamp timestamp);

/* The strings as an array that ends with null, which points into them. */
std::vector<const char *> to_array(const dds::core::StringSeq &strings);

/* The QoS of an entity of one kind. It points into the policies, and throws if one is out of range.
 * Whether they agree is for the C API to say. */
class NativeQos
{
    std::vector<const char *> partitions_;

  public:
    NativeQos(const Policies &policies, Kinds kind);
    NativeQos(NativeQos &&) = default;

    /* Takes DurabilityService from a topic's policies. */
    void set_service(const policy::DurabilityService &service);

    bora_qos qos{};
};

/* The policies that peers announce, from QoS whose defaults are filled in. */
Policies to_policies(const bora_qos &qos);

} // namespace bora::cxx
