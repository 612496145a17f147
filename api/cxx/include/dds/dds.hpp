/* The ISO C++ API of DDS (DDS-PSM-Cxx 1.0), on Bora. docs/cxx.md lists what differs from Cyclone
 * DDS's. */
#pragma once

#include <bora/cxx/cyclone.hpp>
#include <bora/cxx/discovery.hpp>
#include <bora/cxx/listener.hpp>
#include <bora/cxx/qos_provider.hpp>
#include <dds/core/External.hpp>

/* Bora needs none of these, but programs get them through Cyclone DDS's header and rely on that. */
#if __has_include(<bora/cxx/cyclone_compat.hpp>)
#include <cassert>
#include <cinttypes>
#include <climits>
#include <cstring>
#include <iostream>
#include <iterator>
#include <list>
#include <mutex>
#include <set>
#include <sstream>
#include <stack>
#include <unistd.h>
#include <unordered_map>
#endif
