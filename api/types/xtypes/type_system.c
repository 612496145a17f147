#include "api/types/xtypes/type_system.h"

#include <stdio.h>

#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/learnt.h"
#include "api/types/xtypes/load.h"
#include "api/types/xtypes/lookup_message.h"

#define MAX_DEPENDENCY_ROOTS 16 /* in one request; each is loaded to find its parts */

static size_t inform(const bora_type_information *own, enum bora_dialect dialect,
                     uint8_t information[BORA_MAX_OWN_INFORMATION])
{
    /* Both of the other dialects are for peers with BORA_PEER_REJECTS_RECURSION. */
    if (own->recursive && dialect != BORA_STANDARD_DIALECT)
        return 0;
    bora_cdr_writer out = {.body = information, .xcdr2 = true};
    bora_information_put(&out, own,
                         dialect == BORA_OLD_OBJECTS_DIALECT ? BORA_FORM_OLD_OBJECTS : 0);
    return out.at;
}

/* NULL, or else why the endpoint has no identifiers. */
static const char *identify(const struct bora_endpoint_type *type, unsigned form,
                            bora_type_id ids[2])
{
    if (type->own) {
        ids[0] = bora_own_object(type->own, form)->id;
        ids[1] = bora_own_object(type->own, form | BORA_FORM_COMPLETE)->id;
        return NULL;
    }
    if (!type->information.size)
        return "it announces no type information";
    return bora_information_get(type->information.bytes, type->information.size, ids)
               ? NULL
               : "its type information cannot be parsed";
}

static bool share_an_id(const bora_type_id one[2], const bora_type_id other[2])
{
    return (one->equivalence && bora_type_id_compare(&one[0], &other[0]) == 0) ||
           (one[1].equivalence && bora_type_id_compare(&one[1], &other[1]) == 0);
}

static const bora_type_id *root_of(const struct bora_endpoint_type *type)
{
    return type->own ? &bora_own_object(type->own, BORA_FORM_COMPLETE)->id : type->learnt->root;
}

static bool load(const struct bora_endpoint_type *type, struct bora_loaded_type *loaded)
{
    return bora_type_load(type->own ? type->own->library : &type->learnt->library, root_of(type),
                          loaded) == 0;
}

static bool load_and_compare(const struct bora_endpoint_type *writer,
                             const struct bora_endpoint_type *reader, unsigned rules, char *why,
                             size_t capacity)
{
    struct bora_loaded_type w = {0}, r = {0};
    bool assignable = load(writer, &w) && load(reader, &r);
    if (assignable)
        assignable = bora_is_assignable(w.type, r.type, rules, why, capacity);
    else
        snprintf(why, capacity, "they are too large to compare");
    bora_model_destroy(w.model);
    bora_model_destroy(r.model);
    return assignable;
}

/* Remembers the last verdict, since a peer's type is usually compared with one local type often. */
static bool is_assignable(const struct bora_endpoint_type *writer,
                          const struct bora_endpoint_type *reader, unsigned rules, char *why,
                          size_t capacity)
{
    if (!writer->own == !reader->own)
        return load_and_compare(writer, reader, rules, why, capacity);
    const bora_type_id *local = root_of(writer->own ? writer : reader);
    __auto_type last = writer->own ? &reader->learnt->verdicts[0] : &writer->learnt->verdicts[1];
    if (last->rules != rules || bora_type_id_compare(&last->other, local) != 0) {
        last->other = *local;
        last->rules = rules;
        last->assignable = load_and_compare(writer, reader, rules, last->why, sizeof last->why);
    }
    if (capacity)
        snprintf(why, capacity, "%s", last->why);
    return last->assignable;
}

static enum bora_type_relation unchecked(bool writer, const char *cause, char *why, size_t capacity)
{
    if (capacity)
        snprintf(why, capacity, "the %s's type is unchecked, since %s",
                 writer ? "writer" : "reader", cause);
    return BORA_TYPES_UNCHECKED;
}

static enum bora_type_relation relate(const struct bora_endpoint_type *writer,
                                      const struct bora_endpoint_type *reader, unsigned rules,
                                      char *why, size_t capacity)
{
    const struct bora_endpoint_type *types[] = {reader, writer};
    if (writer->wchar_size && reader->wchar_size && writer->wchar_size != reader->wchar_size) {
        snprintf(why, capacity,
                 "a wide character takes %u bytes for the writer and %u for the reader: only one "
                 "was compiled with --wchar32",
                 writer->wchar_size, reader->wchar_size);
        return BORA_TYPES_DIFFER;
    }
    bool old_objects = types[0]->old_objects || types[1]->old_objects;
    bora_type_id ids[2][2];
    for (int side = 0; side < 2; side++) {
        const char *cause =
            identify(types[side], old_objects ? BORA_FORM_OLD_OBJECTS : 0, ids[side]);
        if (cause)
            return unchecked(side, cause, why, capacity);
    }
    if (share_an_id(ids[0], ids[1]))
        return BORA_TYPES_AGREE;
    for (int side = 0; side < 2; side++) {
        if (types[side]->failure)
            return unchecked(side, types[side]->failure, why, capacity);
        if (!types[side]->own && !types[side]->learnt)
            return BORA_TYPES_UNLEARNT;
    }
    return is_assignable(writer, reader, rules, why, capacity) ? BORA_TYPES_AGREE
                                                               : BORA_TYPES_DIFFER;
}

static struct bora_change *ask(struct bora_learnt_type *learnt, const struct bora_lookup_call *call)
{
    struct bora_type_request request = {.number = call->number, .delimited = true};
    bora_guid_store(request.requester, &call->requester);
    bora_guid_store(request.server, &call->server);
    learnt->takes_minimal |= call->again;
    for (int complete = 1; complete >= 0 && bora_learnt_takes(learnt, complete); complete--) {
        for (size_t i = 0;
             i < learnt->wanted_count[complete] && request.count < BORA_MAX_REQUESTED_TYPES; i++)
            request.ids[request.count++] = learnt->wanted[complete][i];
    }
    struct bora_change *change;
    uint8_t *payload =
        bora_lookup_message_create(bora_type_request_encode(&request, NULL), &change);
    if (payload)
        bora_type_request_encode(&request, payload);
    return change;
}

static struct bora_learning progress_of(const struct bora_learnt_type *learnt)
{
    return (struct bora_learning){learnt->root != NULL, *learnt->failure ? learnt->failure : NULL,
                                  bora_learnt_size(learnt)};
}

struct answers {
    struct bora_library_object *items;
    size_t count;
    size_t size;
    bool ids_only;
};

static void add_answer(struct answers *answers, const bora_type_library *library,
                       const bora_type_object *object)
{
    if (!object)
        return;
    size_t size = sizeof *object + (answers->ids_only ? 8 : object->size);
    if (answers->size + size <= BORA_MAX_REPLY_SIZE) {
        answers->items[answers->count++] = (struct bora_library_object){library, object};
        answers->size += size;
    }
}

static void add_dependencies(struct answers *answers, const bora_type_library *library,
                             const bora_type_id *id)
{
    struct bora_loaded_type loaded;
    bora_type_load(library, id, &loaded);
    for (size_t i = 0; i < loaded.part_count; i++)
        add_answer(answers, library, bora_library_find(library, &loaded.parts[i]));
    bora_model_destroy(loaded.model);
}

/* Index 0 stands for every type of a component. */
static void answer_id(struct answers *answers, struct bora_link *own_types, bora_type_id id)
{
    uint32_t last = id.component_index ? id.component_index : id.component_size;
    id.component_index += id.component_size && !id.component_index;
    BORA_LIST_EACH(struct bora_own_type, own, own_types, link) {
        const bora_type_library *library = own->information->library;
        if (!bora_library_find(library, &id))
            continue;
        if (answers->ids_only)
            add_dependencies(answers, library, &id);
        for (; !answers->ids_only && id.component_index <= last; id.component_index++)
            add_answer(answers, library, bora_library_find(library, &id));
        return;
    }
}

static bool answer(const uint8_t *payload, size_t size, const struct bora_prefix *server,
                   struct bora_link *own_types, struct bora_change **reply)
{
    struct bora_type_request request;
    *reply = NULL;
    BORA_TRY(bora_type_request_decode(payload, size, &request));
    struct bora_prefix named = bora_guid_load(request.server).prefix;
    bool addressed = bora_prefix_equal(&named, server);
    if (!addressed && !bora_prefix_unknown(&named) &&
        memcmp(&named, request.requester, sizeof named) != 0) /* as Cyclone DDS 0.9 does */
        return true;

    struct answers answers = {
        .items = calloc(BORA_MAX_REPLY_SIZE / sizeof(bora_type_object), sizeof *answers.items),
        .ids_only = request.wants_dependencies};
    size_t count = answers.ids_only ? bora_min(request.count, MAX_DEPENDENCY_ROOTS) : request.count;
    for (size_t i = 0; answers.items && i < count; i++)
        answer_id(&answers, own_types, request.ids[i]);
    size_t reply_size = bora_type_reply_encode(&request, answers.items, answers.count, NULL);
    uint8_t *bytes =
        answers.count || addressed ? bora_lookup_message_create(reply_size, reply) : NULL;
    if (bytes)
        bora_type_reply_encode(&request, answers.items, answers.count, bytes);
    free(answers.items);
    return true;
}

const struct bora_type_system bora_xtypes = {
    .inform = inform,
    .relate = relate,
    .begin = bora_learnt_create,
    .end = bora_learnt_destroy,
    .ask = ask,
    .learn = bora_learnt_add,
    .progress = progress_of,
    .answer = answer,
};
