#include "api/types/xtypes/lookup_message.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/types/model/model.h"

#define INSTANCE_PREFIX "dds.builtin.TOS."
#define GUID_DIGITS 32

/* Operations and members are known by the hashes of their names. */
static uint32_t id_of(const char *name)
{
    return bora_name_hash(name) & BORA_CDR_MEMBER_ID;
}

static uint32_t operation_of(bool dependencies)
{
    return id_of(dependencies ? "getDependencies" : "getTypes");
}

static bora_cdr_writer begin_message(const struct bora_type_request *request, uint8_t *payload)
{
    bora_cdr_writer out = bora_cdr_measuring(true, false);
    if (payload)
        out = (bora_cdr_writer){.body = payload + BORA_CDR_HEADER_SIZE, .xcdr2 = true};
    bora_cdr_put(&out, 1, request->requester, sizeof request->requester);
    bora_cdr_put_uint(&out, 4, (uint32_t)(request->number >> 32));
    bora_cdr_put_uint(&out, 4, (uint32_t)request->number);
    return out;
}

/* The size headers that are open. They all close together, at the end of the message. */
struct nesting {
    size_t starts[5];
    size_t count;
};

static void open_union(bora_cdr_writer *out, struct nesting *nesting, bool delimited,
                       uint32_t label)
{
    if (delimited)
        nesting->starts[nesting->count++] = bora_cdr_put_open(out);
    bora_cdr_put_uint(out, 4, label);
}

/* A mutable struct whose one member is a sequence. */
static void open_list(bora_cdr_writer *out, struct nesting *nesting, const char *name, size_t count)
{
    nesting->starts[nesting->count++] = bora_cdr_put_open(out);
    nesting->starts[nesting->count++] = bora_cdr_put_member(out, id_of(name));
    nesting->starts[nesting->count++] = bora_cdr_put_open(out);
    bora_cdr_put_uint(out, 4, (uint32_t)count);
}

static size_t end_message(bora_cdr_writer *out, const struct nesting *nesting)
{
    for (size_t i = 0; i < nesting->count; i++)
        bora_cdr_put_close(out, nesting->starts[i]);
    if (!out->measuring) {
        memset(out->body + out->at, 0, -out->at & 3);
        bora_cdr_written(out, BORA_CDR_FINAL);
    }
    return bora_cdr_measured(out);
}

size_t bora_type_request_encode(const struct bora_type_request *request, uint8_t *payload)
{
    char instance[sizeof INSTANCE_PREFIX + GUID_DIGITS] = INSTANCE_PREFIX;
    for (size_t i = 0; i < sizeof request->server; i++)
        snprintf(instance + strlen(INSTANCE_PREFIX) + 2 * i, 3, "%02x", request->server[i]);
    bora_cdr_writer out = begin_message(request, payload);
    struct nesting nesting = {0};
    bora_cdr_put_string(&out, instance, BORA_CDR_UNBOUNDED);
    open_union(&out, &nesting, request->delimited, operation_of(false));
    open_list(&out, &nesting, "type_ids", request->count);
    for (size_t i = 0; i < request->count; i++)
        bora_type_id_put(&out, &request->ids[i]);
    return end_message(&out, &nesting);
}

size_t bora_type_reply_encode(const struct bora_type_request *request,
                              const struct bora_library_object *answers, size_t count,
                              uint8_t *payload)
{
    bora_cdr_writer out = begin_message(request, payload);
    struct nesting nesting = {0};
    bora_cdr_put_uint(&out, 4, 0); /* no exception */
    open_union(&out, &nesting, request->delimited, operation_of(request->wants_dependencies));
    open_union(&out, &nesting, request->delimited, 0); /* success */
    open_list(&out, &nesting, request->wants_dependencies ? "dependent_typeids" : "types", count);
    for (size_t i = 0; i < count; i++) {
        const bora_type_object *object = answers[i].object;
        if (request->wants_dependencies) {
            bora_put_id_with_size(&out, object);
        } else {
            bora_type_id_put(&out, &object->id);
            bora_cdr_put(&out, 4, answers[i].library->bytes + object->offset, object->size);
        }
    }
    return end_message(&out, &nesting);
}

static bool open_message(bora_cdr_reader *in, const uint8_t *payload, size_t size)
{
    bora_cdr_scope scope;
    return bora_cdr_begin(in, payload, size, BORA_CDR_FINAL, true) ||
           (bora_cdr_begin(in, payload, size, BORA_CDR_APPENDABLE, true) &&
            bora_cdr_open(in, &scope));
}

/* A size header may come first. An operation's number is too large to be mistaken for one. */
static bool get_operation(bora_cdr_reader *in, uint32_t *operation, bool *delimited)
{
    BORA_TRY(bora_cdr_get_uint(in, 4, operation));
    *delimited = *operation <= in->end - in->at;
    return !*delimited || bora_cdr_get_uint(in, 4, operation);
}

/* Enters a sequence that is a member of a mutable struct. */
static bool find_list(bora_cdr_reader *in, const char *name, uint32_t *count)
{
    bora_cdr_scope scope;
    return bora_cdr_open(in, &scope) && bora_cdr_find_member(in, id_of(name)) &&
           bora_cdr_open(in, &scope) && bora_cdr_get_uint(in, 4, count);
}

static void read_server(const char *instance, uint8_t server[16])
{
    memset(server, 0, 16);
    const char *digits = strrchr(instance, '.');
    if (!digits || strspn(++digits, "0123456789abcdefABCDEF") != GUID_DIGITS)
        return;
    for (size_t i = 0; i < 16; i++)
        server[i] = (uint8_t)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
}

bool bora_type_request_decode(const uint8_t *payload, size_t size,
                              struct bora_type_request *request)
{
    bora_cdr_reader in;
    uint32_t high = 0, low = 0, operation = 0, count = 0;
    BORA_TRY(open_message(&in, payload, size) &&
             bora_cdr_get(&in, 1, request->requester, sizeof request->requester, 1) &&
             bora_cdr_get_uint(&in, 4, &high) && bora_cdr_get_uint(&in, 4, &low));
    request->number = (uint64_t)high << 32 | low;
    size_t instance_size = bora_cdr_skip_string(&in, BORA_CDR_UNBOUNDED);
    BORA_TRY(instance_size);
    read_server((const char *)bora_cdr_skipped(&in, instance_size), request->server);
    BORA_TRY(get_operation(&in, &operation, &request->delimited));
    request->wants_dependencies = operation == operation_of(true);
    BORA_TRY((request->wants_dependencies || operation == operation_of(false)) &&
             find_list(&in, "type_ids", &count));
    for (request->count = 0; request->count < count && request->count < BORA_MAX_REQUESTED_TYPES;)
        BORA_TRY(bora_type_id_get(&in, &request->ids[request->count++]));
    return true;
}

bool bora_type_reply_open(struct bora_type_reply *reply, const uint8_t *payload, size_t size)
{
    bora_cdr_reader *in = &reply->in;
    uint32_t exception = 0, operation = 0, result = 0;
    bool delimited = false;
    return open_message(in, payload, size) && bora_cdr_skip(in, 4, 24) /* which request */ &&
           bora_cdr_get_uint(in, 4, &exception) && exception == 0 &&
           get_operation(in, &operation, &delimited) && operation == operation_of(false) &&
           (!delimited || bora_cdr_skip(in, 4, 4)) && bora_cdr_get_uint(in, 4, &result) &&
           result == 0 && find_list(in, "types", &reply->left);
}

bool bora_type_reply_next(struct bora_type_reply *reply, bora_type_object *object)
{
    bora_cdr_reader *in = &reply->in;
    uint32_t size = 0;
    BORA_TRY(reply->left && bora_type_id_get(in, &object->id) && bora_cdr_get_uint(in, 4, &size));
    object->offset = bora_cdr_position(in) - sizeof size;
    BORA_TRY(bora_cdr_skip(in, 1, size));
    object->size = size + sizeof size;
    object->big_endian = in->swap;
    reply->left--;
    return true;
}
