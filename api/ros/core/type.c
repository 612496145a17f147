#include "api/ros/core/type.h"

#include <bora/type_callbacks.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "api/ros/core/description.h"
#include "api/ros/core/error.h"

#define UNUSED __attribute__((unused))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *types;

static size_t measure(void *plan, const void *message, UNUSED bora_representation representation)
{
    return bora_ros_measure(plan, NULL, message);
}

static void encode(void *plan, const void *message, UNUSED bora_representation representation,
                   void *payload, size_t size, UNUSED uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    bora_ros_encode(plan, NULL, message, payload, size);
}

static int decode(void *plan, const void *payload, size_t size, void *message)
{
    return bora_ros_decode(plan, NULL, payload, size, message);
}

static int check(void *plan, const void *payload, size_t size,
                 UNUSED uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    return bora_ros_decode(plan, NULL, payload, size, NULL);
}

static size_t measure_call(void *plan, const void *sample,
                           UNUSED bora_representation representation)
{
    const struct bora_ros_call *call = sample;
    return bora_ros_measure(plan, call->header, call->message);
}

static void encode_call(void *plan, const void *sample, UNUSED bora_representation representation,
                        void *payload, size_t size, UNUSED uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    const struct bora_ros_call *call = sample;
    bora_ros_encode(plan, call->header, call->message, payload, size);
}

static int decode_call(UNUSED void *plan, UNUSED const void *payload, UNUSED size_t size,
                       UNUSED void *sample)
{
    return -ENOTSUP;
}

static int check_call(void *plan, const void *payload, size_t size,
                      uint8_t key_hash[BORA_KEY_HASH_SIZE])
{
    if (check(plan, payload, size, key_hash) == 0)
        return 0;
    return bora_ros_decode(plan, &(struct bora_ros_call_header){0}, payload, size, NULL);
}

static int compile(struct bora_ros_type *type, const struct bora_ros_language *language)
{
    int result = bora_ros_plan_create(type->members, language, &type->plan);
    if (result < 0 || (result = bora_ros_describe(type->members, &type->rows)) < 0)
        return result;
    bora_type_callbacks of_topic = {.name = type->name,
                                    .sample_size = type->members->size_of_,
                                    .context = type->plan,
                                    .measure = measure,
                                    .encode = encode,
                                    .decode = decode,
                                    .check = check,
                                    .description = &type->rows[result]};
    bora_type_callbacks of_service = {.name = type->name,
                                      .sample_size = sizeof(struct bora_ros_call),
                                      .context = type->plan,
                                      .measure = measure_call,
                                      .encode = encode_call,
                                      .decode = decode_call,
                                      .check = check_call};
    result = bora_type_create(&of_topic, &type->of_topic);
    return bora_ros_check(result < 0 ? result : bora_type_create(&of_service, &type->of_service));
}

/* The name counts too, as an unloaded library's address may be given to another. */
static int compare(const void *left, const void *right)
{
    const struct bora_ros_type *a = left, *b = right;
    if (a->members != b->members)
        return (uintptr_t)a->members < (uintptr_t)b->members ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int add(const struct bora_ros_type *key, const struct bora_ros_language *language,
               const struct bora_ros_type **added)
{
    struct bora_ros_type *type = malloc(sizeof *type);
    if (!type)
        return bora_ros_out_of_memory();
    *type = *key;
    int result = compile(type, language);
    if (result == 0 && tsearch(type, &types, compare)) {
        *added = type;
        return 0;
    }
    bora_type_delete(type->of_topic);
    bora_type_delete(type->of_service);
    bora_ros_plan_delete(type->plan);
    free(type->rows);
    free(type);
    return result < 0 ? result : bora_ros_out_of_memory();
}

int bora_ros_type_get(const bora_ros_members *members, const struct bora_ros_language *language,
                      const struct bora_ros_type **type)
{
    struct bora_ros_type key = {.members = members};
    int result = bora_ros_dds_type(members->message_namespace_, members->message_name_, key.name);
    if (result < 0)
        return result;
    pthread_mutex_lock(&lock);
    const struct bora_ros_type **found = tfind(&key, &types, compare);
    if (found)
        *type = *found;
    else
        result = add(&key, language, type);
    pthread_mutex_unlock(&lock);
    return result;
}
