/* Only programs that are built in place of Cyclone DDS's have this header. It has them follow
 * CYCLONEDDS_URI, use a network interface by default, and read their own writes at once, as with
 * Cyclone DDS. */
#pragma once

#include <bora/base.h>

namespace bora::cxx
{

BORA_API bool follow_cyclone_configuration() noexcept;

/* Initialised before any global of the file that includes it, such as a participant. */
inline const bool follows_cyclone_configuration = follow_cyclone_configuration();

} // namespace bora::cxx
