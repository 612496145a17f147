// Fast DDS's DCPS API, with version 3's names whether 2 or 3 is installed.
//
// DataWriter::write(sample) returns true in 2 and RETCODE_OK, which is 0, in 3. Use write() below.
#pragma once

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>

#if __has_include(<fastdds/config.hpp>)

#include <fastdds/config.hpp>
#include <fastdds/rtps/common/WriteParams.hpp>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.hpp>
#include <fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.hpp>
#include <fastdds/utils/IPLocator.hpp>

#else

#include <fastdds/rtps/common/WriteParams.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.h>
#include <fastrtps/config.h>
#include <fastrtps/utils/IPLocator.h>

#define FASTDDS_VERSION_MAJOR FASTRTPS_VERSION_MAJOR

// Members of WriterTimes and ReaderTimes.
#define heartbeat_period heartbeatPeriod
#define heartbeat_response_delay heartbeatResponseDelay
#define nack_response_delay nackResponseDelay

namespace eprosima::fastdds::dds
{
using fastrtps::c_TimeInfinite;
using fastrtps::Duration_t;
constexpr auto RETCODE_OK = fastrtps::types::ReturnCode_t::RETCODE_OK;
} // namespace eprosima::fastdds::dds

namespace eprosima::fastdds::rtps
{
using fastrtps::rtps::DYNAMIC_REUSABLE_MEMORY_MODE;
using fastrtps::rtps::IPLocator;
using fastrtps::rtps::Locator_t;
using fastrtps::rtps::PREALLOCATED_WITH_REALLOC_MEMORY_MODE;
using fastrtps::rtps::SampleIdentity;
using fastrtps::rtps::WriteParams;
} // namespace eprosima::fastdds::rtps

#endif

namespace fast
{
using namespace eprosima::fastdds::dds;
namespace rtps = eprosima::fastdds::rtps;

inline bool write(DataWriter *writer, void *sample)
{
    return writer->write(sample, HANDLE_NIL) == RETCODE_OK;
}

inline bool write(DataWriter *writer, void *sample, rtps::WriteParams &parameters)
{
#if FASTDDS_VERSION_MAJOR < 3
    return writer->write(sample, parameters);
#else
    return writer->write(sample, parameters) == RETCODE_OK;
#endif
}

// For a participant that leaves nothing in the host's shared memory.
inline DomainParticipantQos only_udp()
{
    DomainParticipantQos qos;
    qos.transport().use_builtin_transports = false;
    qos.transport().user_transports.push_back(std::make_shared<rtps::UDPv4TransportDescriptor>());
    return qos;
}
} // namespace fast
