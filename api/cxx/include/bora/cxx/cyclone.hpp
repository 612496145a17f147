/* The names of Cyclone DDS's own that its C++ programs commonly use, apart from members of the
 * standard's classes. Of its C API there are only times and durations. */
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

/* These have C++ linkage, so they clash with nothing in Cyclone DDS's library. */
BORA_API dds_time_t dds_time();
BORA_API void dds_sleepfor(dds_duration_t duration);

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
