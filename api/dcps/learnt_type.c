/* A saved type is little-endian: a header of words, and then each type object with its identifier,
 * in order of identifier. Stores keep these bytes, so their form must never change. */
#include "api/dcps/entity.h"
#include "api/dcps/remote_type.h"
#include "api/types/model/build.h"
#include "api/types/xtypes/assignability.h"
#include "api/types/xtypes/identifier.h"
#include "api/types/xtypes/interpreter.h"

#include <bora/learnt_type.h>

enum {
    FLAGS,
    WCHAR_SIZE,
    ROOT_INDEX,
    OBJECT_COUNT,
    HEADER_WORDS
};
#define HEADER_SIZE (sizeof(uint32_t) * HEADER_WORDS)

/* A flag: the objects only approximate the peer's, so endpoints must match by name. */
#define APPROXIMATE 1u

/* An object's kind and hash, its component's size and index, and then its own size. */
#define HASH_SIZE offsetof(bora_type_id, component_size)
#define OBJECT_HEADER_SIZE (HASH_SIZE + 12)

struct restored_type {
    bora_type descriptor;
    struct bora_model *model;
    char name[];
};

static int save(const bora_type_information *type, uint32_t flags, bora_bytes *saved)
{
    const bora_type_library *library = type->library;
    size_t size = HEADER_SIZE;
    for (size_t i = 0; i < library->count; i++)
        size += OBJECT_HEADER_SIZE + library->objects[i].size;
    uint8_t *at = malloc(size);
    if (!at)
        return bora_out_of_memory();
    *saved = (bora_bytes){at, size};
    at = bora_store32(bora_store32(at, flags), type->wchar_size);
    at =
        bora_store32(bora_store32(at, type->objects[BORA_FORM_COMPLETE]), (uint32_t)library->count);
    for (size_t i = 0; i < library->count; i++) {
        const bora_type_object *object = &library->objects[i];
        at = bora_store32(bora_store(at, &object->id, HASH_SIZE), object->id.component_size);
        at = bora_store32(bora_store32(at, object->id.component_index), object->size);
        at = bora_store(at, library->bytes + object->offset, object->size);
    }
    return 0;
}

int bora_type_learn(bora_participant *participant, bora_guid endpoint, bora_duration timeout,
                    bora_bytes *saved)
{
    *saved = (bora_bytes){0};
    struct bora_remote_type remote;
    int result = bora_fetch_remote_type(participant, endpoint, timeout, &remote);
    if (result < 0)
        return result;
    struct bora_model *model = remote.loaded.model;
    /* Minimal objects have no names, and Cyclone DDS 0.10 describes an int8 as a char. */
    bool approximate =
        !remote.named || (remote.rules & BORA_NO_INT8 && model->primitives[BORA_KIND_CHAR][0]);
    const bora_type *type;
    if (bora_interpret_type(model, remote.loaded.type, &type) < 0)
        result = BORA_FAIL(-ENOTSUP, "%s", bora_model_error(model));
    else
        result = save(type->information, approximate ? APPROXIMATE : 0, saved);
    bora_model_destroy(model);
    return result;
}

static bool index_objects(bora_bytes saved, bora_type_object *objects, size_t count)
{
    size_t offset = HEADER_SIZE;
    for (bora_type_object *object = objects; object < objects + count; object++) {
        if (saved.size - offset < OBJECT_HEADER_SIZE)
            return false;
        const uint8_t *at = (const uint8_t *)saved.data + offset;
        memcpy(&object->id, at, HASH_SIZE);
        object->id.component_size = bora_load32(at + HASH_SIZE, true);
        object->id.component_index = bora_load32(at + HASH_SIZE + 4, true);
        object->size = bora_load32(at + HASH_SIZE + 8, true);
        object->offset = (uint32_t)(offset += OBJECT_HEADER_SIZE);
        if (object->size > saved.size - offset)
            return false;
        offset += object->size;
    }
    return offset == saved.size;
}

static int load(struct restored_type *restored, bora_bytes saved)
{
    uint32_t header[HEADER_WORDS] = {0};
    for (size_t i = 0; i < HEADER_WORDS && saved.size >= HEADER_SIZE; i++)
        header[i] = bora_load32((const uint8_t *)saved.data + 4 * i, true);
    if (saved.size > UINT32_MAX || header[ROOT_INDEX] >= header[OBJECT_COUNT] ||
        header[OBJECT_COUNT] > saved.size / OBJECT_HEADER_SIZE ||
        (header[WCHAR_SIZE] != 0 && header[WCHAR_SIZE] != 2 && header[WCHAR_SIZE] != 4))
        return -EBADMSG;
    bora_type_object *objects = calloc(header[OBJECT_COUNT], sizeof *objects);
    if (!objects)
        return -ENOMEM;
    bora_type_library library = {objects, header[OBJECT_COUNT], saved.data};
    struct bora_loaded_type loaded = {0};
    const bora_type *type;
    int result = index_objects(saved, objects, library.count)
                     ? bora_type_load_wide(&library, &objects[header[ROOT_INDEX]].id,
                                           header[WCHAR_SIZE], &loaded)
                     : -EBADMSG;
    free(objects);
    restored->model = loaded.model;
    if (result < 0 || (result = bora_interpret_type(loaded.model, loaded.type, &type)) < 0)
        return result;
    restored->descriptor = *type;
    if (header[FLAGS] & APPROXIMATE)
        restored->descriptor.information = NULL;
    return 0;
}

int bora_type_restore(const char *name, bool keyed, bora_bytes saved, const bora_type **type)
{
    *type = NULL;
    struct restored_type *restored = calloc(1, sizeof *restored + strlen(name) + 1);
    if (!restored)
        return bora_out_of_memory();
    int result = saved.size ? load(restored, saved) : 0;
    if (result < 0) {
        bora_type_free(&restored->descriptor);
        return result == -ENOMEM ? bora_out_of_memory()
                                 : BORA_FAIL(-EBADMSG, "the saved type %s is damaged", name);
    }
    restored->descriptor.name = memcpy(restored->name, name, strlen(name));
    restored->descriptor.keyed = keyed;
    /* The payloads are the peer's, in whichever representation it chose. */
    restored->descriptor.xcdr2_only = false;
    *type = &restored->descriptor;
    return 0;
}

void bora_type_free(const bora_type *type)
{
    struct restored_type *restored = (struct restored_type *)type;
    if (restored)
        bora_model_destroy(restored->model);
    free(restored);
}
