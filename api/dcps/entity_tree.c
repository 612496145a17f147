#include "api/dcps/entity_tree.h"

#include "api/dcps/topic.h"

static const struct {
    const char *name;
    bora_entity_type type;
} kinds[BORA_DCPS_KINDS] = {
    [BORA_DCPS_READER] = {"reader", BORA_READER},
    [BORA_DCPS_WRITER] = {"writer", BORA_WRITER},
    [BORA_DCPS_SUBSCRIBER] = {"subscriber", BORA_SUBSCRIBER},
    [BORA_DCPS_PUBLISHER] = {"publisher", BORA_PUBLISHER},
    [BORA_DCPS_TOPIC] = {"topic", BORA_TOPIC},
    [BORA_DCPS_PARTICIPANT] = {"participant", BORA_PARTICIPANT},
};

const char *bora_kind_name(enum bora_dcps_kind kind)
{
    return kinds[kind].name ? kinds[kind].name : "condition";
}

int bora_kind_of_type(bora_entity_type type)
{
    for (int kind = 0; type && kind < BORA_DCPS_KINDS; kind++)
        if (kinds[kind].type == type)
            return kind;
    return bora_refuse(-EINVAL, "that is not a bora_entity_type");
}

/* What to look for, and what was found. Criteria that are zero let everything through. */
struct search {
    bora_entity_type type;
    bool children_only;
    const char *topic_name;
    const bora_guid *guid;

    void **found; /* handles; they may be of any pointer type */
    size_t capacity;
    size_t count;
};

static bool fits(const struct search *search, const struct bora_dcps_entity *entity)
{
    if (!kinds[entity->kind].type || (search->type && kinds[entity->kind].type != search->type))
        return false;
    if (search->guid)
        return memcmp(bora_get_guid(entity->handle).bytes, search->guid, sizeof(bora_guid)) == 0;
    const struct bora_dcps_topic *topic =
        entity->topic ? entity->topic : (const struct bora_dcps_topic *)entity;
    return !search->topic_name || strcmp(topic->entry->name, search->topic_name) == 0;
}

static bool is_open(const struct bora_dcps_entity *entity)
{
    return bora_slot_is_open(
        atomic_load_explicit(&bora_slot_of(entity->handle)->word, memory_order_relaxed),
        entity->handle, 0);
}

static void walk(struct bora_dcps_entity *entity, struct search *search)
{
    BORA_LIST_EACH(struct bora_dcps_entity, child, &entity->children, link) {
        if (!is_open(child) || (child->internal && !entity->internal))
            continue;
        if (fits(search, child) && search->count++ < search->capacity)
            memcpy(&search->found[search->count - 1], &child->handle, sizeof(void *));
        if (!search->children_only)
            walk(child, search);
    }
}

static int list_all(struct bora_dcps_entity *entity, struct search search,
                    struct bora_handle_list *list)
{
    struct search counting = search;
    bora_control_lock(bora_control_in(entity));
    walk(entity, &counting);
    search.capacity = counting.count;
    if ((search.found = calloc(search.capacity + 1, sizeof(void *))))
        walk(entity, &search);
    bora_control_unlock(bora_control_in(entity));
    *list = (struct bora_handle_list){search.found, search.count};
    return list->handles ? 0 : bora_out_of_memory();
}

int bora_list_children(struct bora_dcps_entity *entity, struct bora_handle_list *list)
{
    return list_all(entity, (struct search){.children_only = true}, list);
}

int bora_list_descendants(struct bora_dcps_entity *entity, enum bora_dcps_kind kind,
                          struct bora_handle_list *list)
{
    return list_all(entity, (struct search){kinds[kind].type}, list);
}

int bora_visit_descendants(struct bora_dcps_entity *entity, enum bora_dcps_kind kind,
                           int (*visit)(struct bora_dcps_entity *descendant, void *argument),
                           void *argument)
{
    struct bora_handle_list list;
    int result = bora_list_descendants(entity, kind, &list);
    for (size_t i = 0; i < list.count; i++) {
        if (bora_handle_pin(list.handles[i], 0) < 0)
            continue;
        int visited = bora_unpin(list.handles[i], visit(bora_entity_of(list.handles[i]), argument));
        result = visited < 0 ? visited : result;
    }
    free(list.handles);
    return result;
}

/* Returns how many there are. */
static int search_in(void *handle, struct search search)
{
    int result = bora_pin_outside_callback(handle);
    if (result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    bora_control_lock(bora_control_in(entity));
    walk(entity, &search);
    bora_control_unlock(bora_control_in(entity));
    return bora_unpin(handle, (int)search.count);
}

int bora_get_children(bora_entity *entity, bora_entity_type type, bora_entity **children,
                      size_t capacity)
{
    if (type && bora_kind_of_type(type) < 0)
        return -EINVAL;
    return search_in(entity, (struct search){type, .children_only = true,
                                             .found = (void **)children, .capacity = capacity});
}

int bora_contains_entity(bora_entity *entity, bora_guid guid)
{
    int count = search_in(entity, (struct search){.guid = &guid});
    /* Entities that are not enabled all have a GUID of zeroes. */
    return count < 0 ? count : count && memcmp(&guid, &(bora_guid){0}, sizeof guid) != 0;
}

static int look_up(void *entity, bora_entity_type type, const char *name, void *found)
{
    memset(found, 0, sizeof(void *));
    if (!name)
        return bora_refuse(-EINVAL, "the topic name is NULL");
    int count =
        search_in(entity, (struct search){type, .topic_name = name, .found = found, .capacity = 1});
    if (count)
        return count < 0 ? count : 0;
    return BORA_FAIL(-ENOENT, "no %s has the topic name '%s'",
                     bora_kind_name(bora_kind_of_type(type)), name);
}

int bora_lookup_topic(bora_participant *participant, const char *name, bora_topic **topic)
{
    return look_up(participant, BORA_TOPIC, name, topic);
}

int bora_lookup_writer(bora_entity *entity, const char *topic_name, bora_writer **writer)
{
    return look_up(entity, BORA_WRITER, topic_name, writer);
}

int bora_lookup_reader(bora_entity *entity, const char *topic_name, bora_reader **reader)
{
    return look_up(entity, BORA_READER, topic_name, reader);
}

int bora_lookup_participant(bora_engine *engine, uint32_t domain, bora_participant **participant)
{
    *participant = NULL;
    int result = bora_refuse_in_callback();
    if (result < 0)
        return result;
    bora_control_lock(&engine->runtime.control);
    BORA_LIST_EACH(struct bora_dcps_entity, entity, &engine->entities, link) {
        if (!*participant && entity->kind == BORA_DCPS_PARTICIPANT && is_open(entity) &&
            bora_participant_of(entity)->domain == domain)
            *participant = entity->handle;
    }
    bora_control_unlock(&engine->runtime.control);
    return *participant ? 0 : BORA_FAIL(-ENOENT, "no participant is in domain %u", domain);
}

int bora_get_entity_type(const bora_entity *handle)
{
    int result = bora_handle_pin(handle, 0);
    if (result < 0)
        return result;
    bora_entity_type type = kinds[((struct bora_dcps_entity *)bora_entity_of(handle))->kind].type;
    return bora_unpin(handle, type ? (int)type : bora_refuse(-EINVAL, "that is a condition"));
}

int bora_is_enabled(const bora_entity *handle)
{
    int result = bora_handle_pin(handle, BORA_SLOT_DISABLED);
    if (result == 0)
        return bora_unpin(handle, 1);
    return result == -ENOTCONN ? 0 : result;
}

bora_guid bora_get_guid(const bora_entity *handle)
{
    if (bora_handle_pin(handle, BORA_SLOT_DISABLED) < 0)
        return (bora_guid){0};
    bora_guid guid = ((struct bora_dcps_entity *)bora_entity_of(handle))->guid;
    bora_unpin(handle, 0);
    return guid;
}

bora_entity *bora_get_parent(const bora_entity *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return NULL;
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    bora_entity *parent = entity->parent ? entity->parent->handle : NULL;
    bora_unpin(handle, 0);
    return parent;
}

bora_topic *bora_get_topic(const bora_entity *handle)
{
    if (bora_handle_pin(handle, 0) < 0)
        return NULL;
    const struct bora_dcps_entity *entity = bora_entity_of(handle);
    bora_topic *topic = entity->topic ? entity->topic->entity.handle : NULL;
    bora_unpin(handle, 0);
    return topic;
}
