#include "api/tools/cli/topic/json_change.h"

#include "api/tools/cli/sample/value.h"
#include "api/types/model/keys.h"
#include "engine/base/util.h"

const char *const cli_event_names[] = {[BORA_SAMPLE_DATA] = "data",
                                       [BORA_SAMPLE_DISPOSED] = "disposed",
                                       [BORA_SAMPLE_UNREGISTERED] = "unregistered"};

/* A type may have members of the same names, and a sample has no others than its type's. */
static bool is_info(const struct bora_model_type *type, const json_t *json)
{
    if (!json_object_get(json, "event") ||
        !(json_object_get(json, "data") || json_object_get(json, "key")))
        return false;
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)json, name, value) {
        if (!type || !bora_find_member(type, name, strlen(name)))
            return true;
    }
    return false;
}

/* A struct of just the key's members, whose sample is a key payload. For free_key_type(). */
static struct bora_model_type *make_key_type(const struct bora_model_type *type)
{
    struct bora_model_type *key = cli_need(malloc(sizeof *key));
    struct bora_member *members = cli_need(calloc(type->key_count + 1, sizeof *members));
    *key = *type;
    key->members = members;
    key->member_count = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        struct bora_member member = type->members[i];
        if (!bora_is_in_key(type, &member))
            continue;
        if (bora_resolve(member.type)->kind == BORA_KIND_STRUCT)
            member.type = make_key_type(bora_resolve(member.type));
        members[key->member_count++] = member;
    }
    return key;
}

static void free_key_type(struct bora_model_type *key)
{
    for (size_t i = 0; i < key->member_count; i++)
        if (bora_resolve(key->members[i].type)->kind == BORA_KIND_STRUCT)
            free_key_type(bora_resolve(key->members[i].type));
    free(key->members);
    free(key);
}

/* --defaults does not apply: a key member that was forgotten would end another instance. */
static struct cli_payload encode_key(struct cli_encoding encoding, const json_t *key)
{
    struct bora_model_type *type = make_key_type(encoding.type);
    encoding.type = type;
    encoding.defaults = false;
    struct cli_payload payload = cli_encode_sample(&encoding, key);
    free_key_type(type);
    return payload;
}

static void take_key(struct cli_change *change, const struct cli_encoding *encoding,
                     const json_t *key)
{
    if (!encoding->type || json_is_string(key)) {
        change->payload = cli_encode_sample(encoding, key);
        return;
    }
    change->payload = encode_key(*encoding, key);
}

static bool take_key_hash(struct cli_change *change, const json_t *hash)
{
    if (json_string_length(hash) != 2 * sizeof change->key_hash)
        return false;
    CLI_AUTO char *expected = cli_read_hex(hash, change->key_hash);
    return !expected;
}

/* Returns a refusal of the line itself, for free(), or NULL. */
static char *take_info(struct cli_change *change, const struct cli_encoding *encoding, bool keyed,
                       const json_t *json)
{
    const char *event;
    json_t *data = NULL, *key = NULL, *hash = NULL, *time = NULL, *partitions = NULL, *ignored;
    json_error_t error;
    if (json_unpack_ex((json_t *)json, &error, JSON_STRICT,
                       "{ss s?o s?o s?o s?o s?o s?o s?o s?o s?o}", "event", &event, "data", &data,
                       "key", &key, "key_hash", &hash, "time", &time, "partitions", &partitions,
                       "writer", &ignored, "program", &ignored, "sequence", &ignored, "lost",
                       &ignored) < 0)
        return cli_format("it is neither a sample nor a line of echo --info: %s", error.text);
    size_t kind = 0;
    while (kind < BORA_LENGTH(cli_event_names) && strcmp(event, cli_event_names[kind]) != 0)
        kind++;
    if (kind == BORA_LENGTH(cli_event_names))
        return cli_format("'event' must be data, disposed or unregistered, not %.40s", event);
    bool has_data = kind == BORA_SAMPLE_DATA;
    if (has_data ? key != NULL : data != NULL)
        return cli_format("the event '%s' takes no '%s'", event, has_data ? "key" : "data");
    if (hash && !take_key_hash(change, hash))
        return cli_format("'key_hash' must be 32 hexadecimal digits");
    change->kind = (bora_sample_kind)kind;
    change->time = json_number_value(time);
    change->partitions = json_incref(partitions);
    if (has_data)
        change->payload = cli_encode_sample(encoding, data);
    else if (keyed && !json_is_null(key))
        take_key(change, encoding, key);
    else if (keyed && !hash)
        return cli_format("the event has neither a 'key' nor a 'key_hash' to name its instance");
    return NULL;
}

struct cli_change cli_change_from_json(const struct cli_encoding *encoding, bool keyed,
                                       const json_t *json)
{
    if (!is_info(encoding->type, json))
        return (struct cli_change){.payload = cli_encode_sample(encoding, json)};
    struct cli_change change = {0};
    char *refusal = take_info(&change, encoding, keyed, json);
    if (refusal)
        change.payload.refusal = refusal;
    return change;
}

void cli_change_free(struct cli_change *change)
{
    free(change->payload.bytes);
    free(change->payload.refusal);
    json_decref(change->partitions);
    *change = (struct cli_change){0};
}
