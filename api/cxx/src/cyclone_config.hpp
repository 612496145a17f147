/* What a Cyclone DDS configuration means to Bora. */
#pragma once

#include <bora/engine.h>

#include <memory>
#include <string>

namespace bora::cxx
{

struct Settings {
    uint32_t domain = 0;           /* never DDS_DOMAIN_DEFAULT */
    bora_engine_options options{}; /* used only if the engine is not yet open */
    std::shared_ptr<void> storage; /* what `options` points into */
};

/* Called for each new participant, and for a waitset that has to open the engine, one at a time.
 * `domain` may be DDS_DOMAIN_DEFAULT, and `config` is the participant's own, or empty. It may throw
 * any of the standard's exceptions. */
Settings read_cyclone_config(uint32_t domain, const std::string &config, bool engine_is_open);

/* Called by <bora/cxx/cyclone_compat.hpp>, which this library must not include. Returns true. */
BORA_API bool follow_cyclone_configuration() noexcept;
/* Whether that has been called. */
bool replaces_cyclone();

} // namespace bora::cxx
