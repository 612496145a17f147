/* A type's identifier is a hash of its object, which holds the identifiers of its parts. So parts
 * are hashed first, and types that contain each other are hashed together (XTypes 7.3.4.9).
 * Tarjan's algorithm finds those components in just that order. */
#include "api/types/xtypes/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "api/types/xtypes/object_writer.h"

struct node {
    struct bora_described described;
    const char *name; /* which orders a component */
    struct node *parent;
    struct node *below; /* on Tarjan's stack, and later on inform()'s */
    size_t parts_visited;
    unsigned number;
    unsigned lowest;
    bool on_stack;
    bool in_cycle;
    const struct node *counted_for;
};

struct describer {
    struct bora_model *model;
    struct bora_table nodes; /* by type */
    unsigned node_count;
    struct node *stack;
    bora_type_object *objects;
    size_t object_count;
    uint8_t *bytes;
    size_t size;
    size_t capacity;
};

/* Writes one type object, or the sequence of them that a component's hash is taken of. */
static void put_objects(bora_cdr_writer *out, struct node *const *nodes, size_t count,
                        bool as_sequence, unsigned form)
{
    size_t start = as_sequence ? bora_cdr_put_open(out) : 0;
    if (as_sequence)
        bora_cdr_put_uint(out, 4, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        bora_type_object_put(out, &nodes[i]->described, form);
    if (as_sequence)
        bora_cdr_put_close(out, start);
}

/* Writes after the library's last byte, and returns the size. */
static size_t serialise(struct describer *describer, struct node *const *nodes, size_t count,
                        bool as_sequence, unsigned form)
{
    bora_cdr_writer out = bora_cdr_measuring(true, false);
    put_objects(&out, nodes, count, as_sequence, form);
    if (out.at > describer->capacity - describer->size) {
        describer->capacity = 2 * (describer->size + out.at);
        uint8_t *bytes = bora_model_allocate(describer->model, describer->capacity);
        describer->bytes =
            describer->size ? memcpy(bytes, describer->bytes, describer->size) : bytes;
    }
    out = (bora_cdr_writer){.body = describer->bytes + describer->size, .xcdr2 = true};
    put_objects(&out, nodes, count, as_sequence, form);
    return out.at;
}

static void add_object(struct describer *describer, struct node *node, unsigned form)
{
    bora_type_id *ids = node->described.ids;
    size_t size = serialise(describer, &node, 1, false, form);
    if (!node->in_cycle)
        bora_md5(describer->bytes + describer->size, size, ids[form].hash, sizeof ids->hash);
    if (form & BORA_FORM_OLD_OBJECTS &&
        bora_type_id_compare(&ids[form], &ids[form & BORA_FORM_COMPLETE]) == 0)
        return;
    bora_type_object object = {ids[form], (uint32_t)describer->size, (uint32_t)size};
    BORA_MODEL_APPEND(describer->model, describer->objects, describer->object_count, object);
    describer->size += size;
}

static int by_name(const void *one, const void *other)
{
    return strcmp((*(struct node *const *)one)->name, (*(struct node *const *)other)->name);
}

static void hash_component(struct describer *describer, struct node **nodes, size_t count,
                           unsigned form)
{
    bora_type_id id = {.equivalence = BORA_EK_MINIMAL + (form & BORA_FORM_COMPLETE)};
    if (nodes[0]->in_cycle) {
        id.component_size = (uint32_t)count;
        for (id.component_index = 1; id.component_index <= count; id.component_index++)
            nodes[id.component_index - 1]->described.ids[form] = id;
        size_t size = serialise(describer, nodes, count, true, form);
        bora_md5(describer->bytes + describer->size, size, id.hash, sizeof id.hash);
    }
    for (size_t i = 0; i < count; i++) {
        id.component_index = id.component_size ? (uint32_t)i + 1 : 0;
        nodes[i]->described.ids[form] = id;
    }
    for (size_t i = 0; i < count; i++)
        add_object(describer, nodes[i], form);
}

/* The component is `root` and all above it on the stack. */
static void finish_component(struct describer *describer, struct node *root)
{
    struct node **nodes = NULL;
    size_t count = 0;
    do {
        nodes = bora_model_extend(describer->model, nodes, count, sizeof(void *));
        nodes[count] = describer->stack;
        nodes[count]->on_stack = false;
        describer->stack = nodes[count]->below;
    } while (nodes[count++] != root);
    if (!root->in_cycle && !root->described.type->name)
        return;
    qsort(nodes, count, sizeof(void *), by_name);
    for (unsigned form = 0; form < BORA_FORMS; form++)
        hash_component(describer, nodes, count, form);
}

/* An anonymous type is named for where it is used. */
static const char *name_part(struct bora_model *model, const struct node *whole, size_t index,
                             const struct bora_model_type *part)
{
    const struct bora_model_type *type = whole ? whole->described.type : NULL;
    if (part->name || !type || !bora_is_collection(part))
        return part->wire_name;
    char suffix = part->kind == BORA_KIND_ARRAY ? 'a' : 's';
    if (bora_is_collection(type))
        return bora_model_format(model, "%s.%c", whole->name, suffix);
    return bora_model_format(model, "%s.%" PRIu32 ".%c", whole->name,
                             index ? type->members[index - 1].id : 0, suffix);
}

static struct node *push(struct describer *describer, struct node *parent, size_t index,
                         const struct bora_model_type *type)
{
    if (type->unsupported)
        bora_model_fail(describer->model, type->where, "'%s' is not supported", type->unsupported);
    struct node *node = bora_model_allocate(describer->model, sizeof *node);
    node->described.type = type;
    node->described.parts =
        bora_model_allocate(describer->model, bora_described_part_count(type) * sizeof(void *));
    node->name = name_part(describer->model, parent, index, type);
    node->parent = parent;
    node->below = describer->stack;
    node->number = node->lowest = ++describer->node_count;
    node->on_stack = true;
    return describer->stack = node;
}

/* Without recursion, since forward declarations can chain any number of types. */
static struct node *visit(struct describer *describer, const struct bora_model_type *root)
{
    void **root_slot = bora_table_slot_at(describer->model, &describer->nodes, root);
    struct node *node = *root_slot ? NULL : (*root_slot = push(describer, NULL, 0, root));
    while (node) {
        size_t index = node->parts_visited;
        if (index == bora_described_part_count(node->described.type)) {
            if (node->lowest == node->number)
                finish_component(describer, node);
            node = node->parent;
            continue;
        }
        const struct bora_model_type *type = bora_described_part(&node->described, index);
        void **slot = type ? bora_table_slot_at(describer->model, &describer->nodes, type) : NULL;
        if (slot && !*slot) {
            node = *slot = push(describer, node, index, type);
            continue;
        }
        struct node *part = slot ? *slot : NULL;
        node->described.parts[node->parts_visited++] = part ? &part->described : NULL;
        if (part && part->on_stack) {
            node->lowest = MIN(node->lowest, part->lowest);
            node->in_cycle = true;
        }
    }
    return *root_slot;
}

static void keep_distinct_objects(struct describer *describer)
{
    bora_type_object *objects = describer->objects;
    qsort(objects, describer->object_count, sizeof *objects, bora_type_id_compare);
    size_t count = 1;
    for (size_t i = 1; i < describer->object_count; i++) {
        if (bora_type_id_compare(&objects[i], &objects[count - 1]) != 0)
            objects[count++] = objects[i];
    }
    describer->object_count = count;
}

/* Fills in a type's information, counting each object that it depends on once. `counted_for` says,
 * for each object and form, which type last counted it. */
static void inform(bora_type_information *information, struct node *root,
                   const bora_type_information *(*counted_for)[BORA_FORMS])
{
    const bora_type_library *library = information->library;
    root->counted_for = root;
    root->below = NULL;
    for (struct node *node = root, *pending; node; node = pending) {
        pending = node->below;
        const struct bora_model_type *type = node->described.type;
        information->recursive |= node->in_cycle;
        if (type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING)
            information->wchar_size |= type->width;
        for (unsigned form = 0; form < BORA_FORMS && node->described.ids[0].equivalence; form++) {
            size_t index =
                (size_t)(bora_library_find(library, &node->described.ids[form]) - library->objects);
            if (node == root)
                information->objects[form] = (uint32_t)index;
            else if (counted_for[index][form] != information)
                information->dependencies[form]++;
            counted_for[index][form] = information;
        }
        for (size_t i = 0; i < bora_described_part_count(type); i++) {
            struct node *part = (struct node *)node->described.parts[i];
            if (part && part->counted_for != root) {
                part->counted_for = root;
                part->below = pending;
                pending = part;
            }
        }
    }
}

void bora_describe_types(struct bora_model *model, const struct bora_model_type *const *types,
                         size_t count, bora_type_information *informations)
{
    struct describer describer = {.model = model};
    for (size_t i = 0; i < count; i++)
        visit(&describer, types[i]);
    if (!describer.objects)
        return;
    keep_distinct_objects(&describer);
    bora_type_library *library = bora_model_allocate(model, sizeof *library);
    *library = (bora_type_library){describer.objects, describer.object_count, describer.bytes};
    void *counted_for = bora_model_allocate(model, library->count * BORA_FORMS * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        informations[i] = (bora_type_information){.library = library};
        inform(&informations[i], visit(&describer, types[i]), counted_for);
    }
}
