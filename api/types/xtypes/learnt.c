#include "api/types/xtypes/learnt.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/types/xtypes/load.h"
#include "api/types/xtypes/lookup_message.h"

static void fail(struct bora_learnt_type *learnt, const char *cause)
{
    snprintf(learnt->failure, sizeof learnt->failure, "%.255s", cause);
}

static bool set_wanted(struct bora_learnt_type *learnt, int complete, const bora_type_id *ids,
                       size_t count)
{
    free(learnt->wanted[complete]);
    learnt->wanted[complete] = count ? malloc(count * sizeof *ids) : NULL;
    learnt->wanted_count[complete] = learnt->wanted[complete] ? count : 0;
    if (learnt->wanted[complete])
        qsort(memcpy(learnt->wanted[complete], ids, count * sizeof *ids), count, sizeof *ids,
              bora_type_id_compare);
    return learnt->wanted_count[complete] == count;
}

struct bora_learnt_type *bora_learnt_create(const uint8_t *information, size_t size)
{
    struct bora_learnt_type *learnt = calloc(1, sizeof *learnt);
    if (learnt && !bora_information_get(information, size, learnt->ids))
        fail(learnt, "its type information cannot be parsed");
    for (int complete = 0; learnt && complete < 2; complete++) {
        if (!set_wanted(learnt, complete, &learnt->ids[complete],
                        learnt->ids[complete].equivalence != 0))
            fail(learnt, "memory ran out");
    }
    return learnt;
}

void bora_learnt_destroy(struct bora_learnt_type *learnt)
{
    if (!learnt)
        return;
    free((void *)learnt->library.objects);
    free((void *)learnt->library.bytes);
    free(learnt->wanted[0]);
    free(learnt->wanted[1]);
    free(learnt);
}

size_t bora_learnt_size(const struct bora_learnt_type *learnt)
{
    return sizeof *learnt + learnt->size + learnt->library.count * sizeof(bora_type_object) +
           (learnt->wanted_count[0] + learnt->wanted_count[1]) * sizeof(bora_type_id);
}

static bool is_wanted(const struct bora_learnt_type *learnt, const bora_type_id *id)
{
    for (int complete = 0; complete < 2; complete++) {
        if (learnt->wanted[complete] && bora_learnt_takes(learnt, complete) &&
            bsearch(id, learnt->wanted[complete], learnt->wanted_count[complete], sizeof *id,
                    bora_type_id_compare))
            return !bora_library_find(&learnt->library, id);
    }
    return false;
}

static bool keep(struct bora_learnt_type *learnt, bora_type_object object, const uint8_t *reply)
{
    bora_type_library *library = &learnt->library;
    BORA_TRY(object.size <= BORA_MAX_LEARNT_BYTES - learnt->size);
    uint8_t *bytes = realloc((void *)library->bytes, learnt->size + object.size);
    BORA_TRY(bytes);
    library->bytes = bytes;
    bora_type_object *objects =
        reallocarray((void *)library->objects, library->count + 1, sizeof object);
    BORA_TRY(objects);
    library->objects = objects;

    memcpy(bytes + learnt->size, reply + object.offset, object.size);
    object.offset = (uint32_t)learnt->size;
    learnt->size += object.size;
    size_t at = library->count++;
    for (; at && bora_type_id_compare(&objects[at - 1], &object) > 0; at--)
        objects[at] = objects[at - 1];
    objects[at] = object;
    return true;
}

/* The complete form is tried first, for the sake of its names. */
static void try_loading(struct bora_learnt_type *learnt)
{
    for (int complete = 1; complete >= 0 && !learnt->root; complete--) {
        bora_type_id *id = &learnt->ids[complete];
        if (!bora_library_find(&learnt->library, id))
            continue;
        struct bora_loaded_type loaded;
        int status = bora_type_load(&learnt->library, id, &loaded);
        if (!set_wanted(learnt, complete, loaded.missing,
                        status == -ENOENT ? loaded.missing_count : 0) ||
            status == -ENOMEM) {
            fail(learnt, "memory ran out");
        } else if (status == 0) {
            learnt->root = id;
        } else if (status != -ENOENT) {
            *id = (bora_type_id){0};
            if (!learnt->ids[!complete].equivalence)
                fail(learnt, bora_model_error(loaded.model));
        }
        bora_model_destroy(loaded.model);
    }
}

bool bora_learnt_add(struct bora_learnt_type *learnt, const uint8_t *reply, size_t size)
{
    struct bora_type_reply objects;
    BORA_TRY(!learnt->root && !*learnt->failure && bora_type_reply_open(&objects, reply, size));
    size_t before = learnt->library.count;
    for (bora_type_object object; bora_type_reply_next(&objects, &object);) {
        if (is_wanted(learnt, &object.id) && !keep(learnt, object, reply)) {
            fail(learnt, "its type is too large");
            return true;
        }
    }
    BORA_TRY(learnt->library.count > before);
    try_loading(learnt);
    if (!learnt->root && ++learnt->rounds == BORA_MAX_LEARNING_ROUNDS)
        fail(learnt, "its type came in too many pieces");
    return true;
}
