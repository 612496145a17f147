/* Objects refer to each other in any order, and a peer's may do so in circles. So all are read
 * first, and then defined parts first, as IDL would have had to declare them. */
#include "api/types/xtypes/load.h"

#include "api/types/xtypes/object_reader.h"

struct entry {
    bora_type_id id;
    struct bora_model_type type;
    struct entry *next;
};

struct loader {
    struct bora_object_reader reader;
    const bora_type_library *library;
    const bora_type_id *root;
    struct bora_loaded_type *loaded;
    struct bora_table by_id;
    struct bora_table cyclic; /* types that a cycle may lead back to */
    struct bora_table begun;  /* types that are defined, or are being defined */
    struct entry *first, **end;
    struct bora_model_type **waiting; /* entries of maps whose values are in a cycle */
    size_t waiting_count;
    size_t count;
};

static _Noreturn void refuse(struct loader *loader, const char *cause)
{
    bora_model_fail(loader->reader.model, loader->reader.where, "%s", cause);
}

static struct bora_model_type *refer(struct bora_object_reader *reader, const bora_type_id *id)
{
    struct loader *loader = (struct loader *)reader;
    struct bora_model *model = reader->model;
    char key[2 * sizeof *id + 1] = {0};
    for (size_t i = 0; i < 2 * sizeof *id; i++)
        key[i] = (char)('a' + (((const uint8_t *)id)[i / 2] >> i % 2 * 4 & 15));
    struct entry *entry = bora_table_get(&loader->by_id, key);
    if (entry)
        return &entry->type;
    if (loader->count++ == BORA_MAX_TYPE_OBJECTS)
        bora_model_fail(model, reader->where, "it is made of more than %d types",
                        BORA_MAX_TYPE_OBJECTS);
    entry = bora_model_allocate(model, sizeof *entry);
    entry->id = *id;
    entry->type.where = reader->where;
    *bora_table_slot(model, &loader->by_id, bora_model_copy(model, key, strlen(key))) = entry;
    if (id->component_size)
        *bora_table_slot_at(model, &loader->cyclic, &entry->type) = entry;
    *loader->end = entry;
    loader->end = &entry->next;
    return &entry->type;
}

static void read_objects(struct loader *loader)
{
    struct bora_loaded_type *loaded = loader->loaded;
    refer(&loader->reader, loader->root);
    for (struct entry *entry = loader->first; entry; entry = entry->next) {
        const bora_type_object *object = bora_library_find(loader->library, &entry->id);
        if (entry != loader->first)
            BORA_MODEL_APPEND(loaded->model, loaded->parts, loaded->part_count, entry->id);
        if (object)
            bora_type_object_get(&loader->reader, loader->library, object, &entry->type);
        else
            BORA_MODEL_APPEND(loaded->model, loaded->missing, loaded->missing_count, entry->id);
    }
}

static void inherit(struct loader *loader, struct bora_model_type *type)
{
    struct bora_model *model = loader->reader.model;
    struct bora_model_type *base = bora_resolve(type->base);
    if (base->kind != BORA_KIND_STRUCT || base->unsupported)
        refuse(loader, "a base is not a struct");
    const struct bora_member *own = type->members;
    size_t own_count = type->member_count;
    type->members = NULL;
    type->member_count = 0;
    bora_model_inherit(model, type, base, type->where);
    for (size_t i = 0; i < own_count; i++)
        *bora_model_add_member(model, type, type->where) = own[i];
}

/* Labels travel as 32 signed bits, whatever the discriminator. */
static void convert_labels(struct loader *loader, struct bora_model_type *type)
{
    const struct bora_model_type *discriminator = bora_resolve(type->element);
    if (!bora_can_discriminate(discriminator))
        refuse(loader, "a discriminator is no integer, character, boolean, enum or bitmask");
    uint32_t mask = discriminator->width < 4 ? (1u << 8 * discriminator->width) - 1 : UINT32_MAX;
    for (size_t i = 0; i < type->member_count && !bora_is_signed(discriminator); i++) {
        struct bora_value *labels = (struct bora_value *)type->members[i].labels;
        for (size_t j = 0; j < type->members[i].label_count; j++)
            labels[j].integer &= mask;
    }
}

static void define(struct loader *loader, struct bora_model_type *type, unsigned depth);

/* A struct or union in a cycle that is only pointed to is defined later, as if declared forward. */
static void define_part(struct loader *loader, struct bora_model_type *part, bool pointed_to,
                        unsigned depth)
{
    if (!pointed_to || !bora_is_aggregate(part) ||
        !*bora_table_slot_at(loader->reader.model, &loader->cyclic, part))
        define(loader, part, depth + 1);
}

static void define_entry(struct loader *loader, const struct bora_model_type *map, unsigned depth)
{
    define(loader, bora_map_key(map), depth + 1);
    define_part(loader, bora_map_value(map), true, depth);
    if (bora_map_value(map)->defined)
        define(loader, map->element, depth + 1);
    else
        BORA_MODEL_APPEND(loader->reader.model, loader->waiting, loader->waiting_count,
                          map->element);
}

static void define(struct loader *loader, struct bora_model_type *type, unsigned depth)
{
    struct bora_model *model = loader->reader.model;
    if (!type || type->defined)
        return;
    bora_model_check_depth(model, type->where, depth, "types");
    void **begun = bora_table_slot_at(model, &loader->begun, type);
    if (*begun)
        refuse(loader, "a type contains itself");
    *begun = type;

    define(loader, type->base, depth + 1);
    if (bora_is_map(type))
        define_entry(loader, type, depth);
    else if (type->element)
        define_part(loader, type->element, type->kind == BORA_KIND_SEQUENCE, depth);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        define_part(loader, member->type, member->optional || member->external, depth);
    }
    if (type->base)
        inherit(loader, type);
    if (type->kind == BORA_KIND_UNION)
        convert_labels(loader, type);
    bora_model_define(model, type);
}

static void load(struct bora_model *model, void *context)
{
    struct loader *loader = context;
    struct bora_model_file *file = bora_model_allocate(model, sizeof *file);
    file->path = "its type cannot be loaded";
    model->progress = loader->reader.where = (struct bora_location){.file = file};
    read_objects(loader);
    if (loader->loaded->missing_count)
        return;
    for (struct entry *entry = loader->first; entry; entry = entry->next)
        define(loader, &entry->type, 0);
    for (size_t i = 0; i < loader->waiting_count; i++)
        define(loader, loader->waiting[i], 0);
    const struct bora_model_type *type = bora_resolve(&loader->first->type);
    if (!bora_is_aggregate(type))
        refuse(loader, "it is no struct or union");
    loader->loaded->type = type;
    loader->loaded->unsupported = loader->reader.unsupported;
}

int bora_type_load_wide(const bora_type_library *library, const bora_type_id *id,
                        unsigned wchar_size, struct bora_loaded_type *loaded)
{
    *loaded = (struct bora_loaded_type){.model = bora_model_create(BORA_MAX_LOADED_MEMORY)};
    if (!loaded->model)
        return -ENOMEM;
    struct loader loader = {
        .reader = {.model = loaded->model, .wchar_size = wchar_size, .refer = refer},
        .library = library,
        .root = id,
        .loaded = loaded};
    loader.end = &loader.first;
    int status = bora_model_try(loaded->model, load, &loader);
    return status == 0 && loaded->missing_count ? -ENOENT : status;
}

int bora_type_load(const bora_type_library *library, const bora_type_id *id,
                   struct bora_loaded_type *loaded)
{
    return bora_type_load_wide(library, id, 0, loaded);
}
