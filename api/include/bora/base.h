/* Definitions that every Bora header shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BORA_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define BORA_BEGIN_DECLS extern "C" {
#define BORA_END_DECLS }
#else
#define BORA_BEGIN_DECLS
#define BORA_END_DECLS
#endif

BORA_BEGIN_DECLS

/* Nanoseconds. */
typedef int64_t bora_duration;

#define BORA_US(...) ((bora_duration)(__VA_ARGS__)*1000)
#define BORA_MS(...) ((bora_duration)(__VA_ARGS__)*1000000)
#define BORA_SECONDS(...) ((bora_duration)(__VA_ARGS__)*1000000000)
#define BORA_FOREVER INT64_MAX
/* A duration of zero. Option structs need it, because 0 means the default there. */
#define BORA_NO_WAIT ((bora_duration)-1)

/* Nanoseconds since 1970 by the wall clock. */
typedef int64_t bora_timestamp;

/* The timestamp of a sample whose writer gave no time. */
#define BORA_TIMESTAMP_NONE INT64_MIN

/* Identifies a participant, writer or reader across the network. The first 12 bytes are the same
 * for a participant and all its endpoints. */
typedef struct bora_guid {
    uint8_t bytes[16];
} bora_guid;

/* Identifies an instance. A key always has the same handle, in every writer and reader of its
 * topic. Handles are ordered as numbers, and that order says nothing about their keys. */
typedef uint64_t bora_instance;

#define BORA_NO_INSTANCE ((bora_instance)0)

typedef struct bora_engine bora_engine;

/* Handles of entities. Any thread may use a handle, even during or after its entity's deletion: the
 * call then fails with -EIDRM, as does a call that was waiting. Closing the engine makes every
 * handle invalid. */
typedef struct bora_participant bora_participant;
typedef struct bora_publisher bora_publisher;
typedef struct bora_subscriber bora_subscriber;
typedef struct bora_topic bora_topic;
typedef struct bora_writer bora_writer;
typedef struct bora_reader bora_reader;
typedef struct bora_filtered_topic bora_filtered_topic;
typedef struct bora_query_condition bora_query_condition;

/* Any of those, or a guard. BORA_ENTITY() converts their handles to this. */
typedef struct bora_entity bora_entity;
#ifdef __cplusplus
// NOLINTNEXTLINE(bugprone-macro-parentheses): a cast needs none
#define BORA_ENTITY(...) reinterpret_cast<bora_entity *>(__VA_ARGS__)
#else
struct bora_guard;
// clang-format off
#define BORA_ENTITY(...) ((bora_entity *)_Generic((__VA_ARGS__),      \
    bora_participant *: (__VA_ARGS__), bora_topic *: (__VA_ARGS__),   \
    bora_publisher *: (__VA_ARGS__), bora_subscriber *: (__VA_ARGS__), \
    bora_writer *: (__VA_ARGS__), bora_reader *: (__VA_ARGS__),       \
    bora_filtered_topic *: (__VA_ARGS__),                             \
    bora_query_condition *: (__VA_ARGS__),                            \
    struct bora_guard *: (__VA_ARGS__), bora_entity *: (__VA_ARGS__)))
// clang-format on
#endif

/* Calls fail with a negative errno. This gives the cause of the calling thread's last failure, as
 * one line of text that is valid until its next failure. */
BORA_API const char *bora_last_error(void);

BORA_END_DECLS
