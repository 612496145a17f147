#include "api/cxx/src/cyclone_config.hpp"

#include <bora/cxx/cyclone.hpp>
#include <dds/core/Exception.hpp>

namespace bora::cxx
{

Settings read_cyclone_config(uint32_t domain, const std::string &config, bool)
{
    if (!config.empty())
        throw dds::core::UnsupportedError("Bora cannot read a Cyclone DDS configuration");
    Settings settings;
    settings.domain = domain == DDS_DOMAIN_DEFAULT ? 0 : domain;
    return settings;
}

} // namespace bora::cxx
