/* What those who write and read a recording agree on. docs/recording.md describes the tables. */
#pragma once

#include <bora/qos.h>

#include <zlib.h>

#define CLI_BAG_VERSION 1 /* of Bora's tables; a change that old readers can ignore keeps it */
#define CLI_ROS_SCHEMA_VERSION 4 /* of ROS's tables, as in Jazzy */

/* A reader and the recorder exclude each other for a moment when either opens or closes the log. */
#define CLI_WAIT_FOR_LOCKS "PRAGMA busy_timeout = 30000;"

/* SQLite does not notice damage inside a value, so each event has a checksum of its bytes. */
static inline int64_t cli_bag_checksum(bora_bytes bytes)
{
    return (int64_t)crc32_z(0, bytes.data, bytes.size);
}
