/* The names of Cyclone DDS's own that its C++ programs commonly use, apart from members of the
 * standard's classes. Of its C API there are only times and policy ids. */
#pragma once

#include <bora/base.h>

using dds_time_t = int64_t;
using dds_duration_t = int64_t;
using dds_domainid_t = uint32_t;
using dds_instance_handle_t = uint64_t;

#define DDS_DOMAIN_DEFAULT UINT32_MAX
#define DDS_LENGTH_UNLIMITED (-1)
#define DDS_NEVER INT64_MAX
#define DDS_INFINITY INT64_MAX

#define DDS_NSECS_IN_USEC INT64_C(1000)
#define DDS_NSECS_IN_MSEC INT64_C(1000000)
#define DDS_NSECS_IN_SEC INT64_C(1000000000)
#define DDS_USECS(count) (DDS_NSECS_IN_USEC * (count))
#define DDS_MSECS(count) (DDS_NSECS_IN_MSEC * (count))
#define DDS_SECS(count) (DDS_NSECS_IN_SEC * (count))

/* As last_policy_id() gives them. */
enum dds_qos_policy_id_t {
    DDS_INVALID_QOS_POLICY_ID,
    DDS_USERDATA_QOS_POLICY_ID,
    DDS_DURABILITY_QOS_POLICY_ID,
    DDS_PRESENTATION_QOS_POLICY_ID,
    DDS_DEADLINE_QOS_POLICY_ID,
    DDS_LATENCYBUDGET_QOS_POLICY_ID,
    DDS_OWNERSHIP_QOS_POLICY_ID,
    DDS_OWNERSHIPSTRENGTH_QOS_POLICY_ID,
    DDS_LIVELINESS_QOS_POLICY_ID,
    DDS_TIMEBASEDFILTER_QOS_POLICY_ID,
    DDS_PARTITION_QOS_POLICY_ID,
    DDS_RELIABILITY_QOS_POLICY_ID,
    DDS_DESTINATIONORDER_QOS_POLICY_ID,
    DDS_HISTORY_QOS_POLICY_ID,
    DDS_RESOURCELIMITS_QOS_POLICY_ID,
    DDS_ENTITYFACTORY_QOS_POLICY_ID,
    DDS_WRITERDATALIFECYCLE_QOS_POLICY_ID,
    DDS_READERDATALIFECYCLE_QOS_POLICY_ID,
    DDS_TOPICDATA_QOS_POLICY_ID,
    DDS_GROUPDATA_QOS_POLICY_ID,
    DDS_TRANSPORTPRIORITY_QOS_POLICY_ID,
    DDS_LIFESPAN_QOS_POLICY_ID,
    DDS_DURABILITYSERVICE_QOS_POLICY_ID,
};

/* These have C++ linkage, so they clash with nothing in Cyclone DDS's library. */
BORA_API dds_time_t dds_time();
BORA_API void dds_sleepfor(dds_duration_t duration);

/* Programs name this in using-directives. */
namespace org::eclipse::cyclonedds::core::policy
{
}

namespace org::eclipse::cyclonedds::domain
{

/* The domain that the configuration names, or else 0. */
constexpr uint32_t default_id()
{
    return DDS_DOMAIN_DEFAULT;
}

constexpr uint32_t any_id()
{
    return DDS_DOMAIN_DEFAULT;
}

} // namespace org::eclipse::cyclonedds::domain
