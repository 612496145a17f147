#include "engine/runtime/data_writer.h"

#define EACH_WRITER(name, group) \
    BORA_LIST_EACH(struct bora_data_writer, name, &(group)->writers, membership.link)

void bora_writer_group_init(struct bora_writer_group *group, bool is_numbered)
{
    group->is_numbered = is_numbered;
    bora_list_init(&group->writers);
}

void bora_writer_group_destroy(struct bora_writer_group *group)
{
    free(group->entities);
}

static uint64_t take_number(struct bora_writer_group *group)
{
    return atomic_fetch_add(&group->sequence.last, 1) + 1;
}

static void describe(struct bora_data_writer *writer, struct bora_change *change, uint64_t number)
{
    const struct bora_group_membership *membership = &writer->membership;
    bora_change_set_group_info(
        change, &(struct bora_group_info){
                    .sequence = number,
                    .set = membership->set,
                    .previous_member = membership->previous_member,
                    .writer_set = atomic_load_explicit(&membership->group->sequence.writer_set,
                                                       memory_order_relaxed)});
}

uint64_t bora_writer_group_number(struct bora_data_writer *writer, struct bora_change *change)
{
    atomic_store(&writer->protocol.group.numbering, true);
    uint64_t number = take_number(writer->membership.group);
    describe(writer, change, number);
    return number;
}

static void unlock_until(struct bora_writer_group *group, const struct bora_data_writer *end)
{
    EACH_WRITER(writer, group)
    {
        if (writer == end)
            return;
        bora_unlock(&writer->lock);
    }
}

static int lock_writers(struct bora_writer_group *group)
{
    EACH_WRITER(writer, group)
    {
        int result = bora_lock_endpoint(&writer->lock);
        if (result < 0) {
            unlock_until(group, writer);
            return result;
        }
    }
    return 0;
}

static void update_writer_set(struct bora_writer_group *group)
{
    size_t count = 0;
    EACH_WRITER(writer, group)
    {
        group->entities[count++] = writer->protocol.entity;
    }
    atomic_store_explicit(&group->sequence.writer_set, bora_group_digest(group->entities, count),
                          memory_order_relaxed);
}

bool bora_writer_group_reserve(struct bora_writer_group *group)
{
    bora_lock(&group->lock);
    uint32_t *entities = reallocarray(group->entities, group->count + 1, sizeof *entities);
    if (entities)
        group->entities = entities;
    bora_unlock(&group->lock);
    return entities;
}

static void enter_set(struct bora_data_writer *writer)
{
    writer->set_nesting++;
    writer->membership.set = writer->membership.group->set;
}

void bora_writer_group_join(struct bora_data_writer *writer)
{
    struct bora_writer_group *group = writer->membership.group;
    bora_lock(&group->lock);
    bora_list_append(&group->writers, &writer->membership.link);
    group->count++;
    if (group->is_numbered)
        update_writer_set(group);
    bora_lock(&writer->lock);
    if (group->nesting)
        enter_set(writer);
    bora_unlock(&writer->lock);
    bora_unlock(&group->lock);
}

/* A member that nobody is ever sent shows readers that the set is not whole. */
static void lose_member(struct bora_data_writer *writer)
{
    writer->membership.previous_member = take_number(writer->membership.group);
}

static void remove_writer(struct bora_writer_group *group, struct bora_data_writer *writer)
{
    bora_unlink(&writer->membership.link);
    group->count--;
    bora_lock(&writer->lock);
    writer->membership.set = 0;
    if (writer->membership.marker) {
        writer->loans--;
        bora_change_pool_put(&writer->pool, writer->membership.marker);
    }
    if (!writer->set_size) {
        writer->set_nesting = 0;
    } else if (group->is_numbered) {
        group->abandoned = true;
        lose_member(writer);
    }
    bora_unlock(&writer->lock);
    if (group->is_numbered)
        update_writer_set(group);
}

void bora_writer_group_leave(struct bora_data_writer *writer)
{
    struct bora_writer_group *group = writer->membership.group;
    if (!group)
        return;
    bora_lock(&group->lock);
    if (bora_linked(&writer->membership.link))
        remove_writer(group, writer);
    bora_unlock(&group->lock);
}

int bora_writer_group_begin_set(struct bora_writer_group *group)
{
    int result = bora_lock_endpoint(&group->lock);
    if (result < 0)
        return result;
    if (!group->nesting && (result = lock_writers(group)) == 0) {
        group->set = group->is_numbered ? atomic_load(&group->sequence.last) + 1 : 0;
        EACH_WRITER(writer, group)
        {
            enter_set(writer);
        }
        unlock_until(group, NULL);
    }
    group->nesting += result == 0;
    bora_unlock(&group->lock);
    return result;
}

/* Each writer's marker is a loan until all have one, so that the set ends for all or for none. A
 * marker is kept after a failure, for the next attempt. */
static int borrow_markers(struct bora_writer_group *group, struct bora_data_writer **full)
{
    EACH_WRITER(writer, group)
    {
        if (writer->membership.marker)
            continue;
        int result = bora_data_writer_begin(writer, 0, &writer->membership.marker);
        if (result == 0) {
            bora_data_writer_lend(writer);
        } else if (result == -EIDRM) {
            remove_writer(group, writer);
        } else {
            *full = writer;
            return result;
        }
    }
    return 0;
}

/* With every writer's lock. The number that the markers share, or 0 if they need none. */
static uint64_t number_markers(struct bora_writer_group *group)
{
    bool is_empty = !group->abandoned;
    EACH_WRITER(writer, group)
    {
        is_empty &= !writer->set_size;
    }
    if (!group->is_numbered || is_empty)
        return 0;
    EACH_WRITER(writer, group)
    {
        atomic_store(&writer->protocol.group.numbering, true);
        if (group->abandoned)
            lose_member(writer);
    }
    return take_number(group);
}

/* With the writer's lock, which this releases. Without numbers, only a writer that has written in
 * the set ends it, and not while it has begun one of its own. */
static void leave_set(struct bora_data_writer *writer, uint64_t number, bool abandoned)
{
    struct bora_change *marker = writer->membership.marker;
    writer->membership.marker = NULL;
    writer->loans--;
    writer->set_nesting -= writer->set_nesting > 0;
    if (number || (writer->set_size && !writer->set_nesting)) {
        bora_data_writer_label_marker(writer, marker);
        if (number)
            describe(writer, marker, number);
        writer->membership.set = 0;
        bora_data_writer_send_marker(writer, marker, abandoned);
    } else {
        writer->membership.set = 0;
        bora_data_writer_abort(writer, marker);
    }
}

int bora_writer_group_end_set(struct bora_writer_group *group, struct bora_data_writer **full)
{
    *full = NULL;
    int result = bora_lock_endpoint(&group->lock);
    if (result < 0)
        return result;
    if (!group->nesting) {
        result = -EINVAL;
    } else if (group->nesting == 1 && (result = borrow_markers(group, full)) == 0 &&
               (result = lock_writers(group)) == 0) {
        uint64_t number = number_markers(group);
        EACH_WRITER(writer, group)
        {
            leave_set(writer, number, group->abandoned);
        }
        group->abandoned = false;
    }
    group->nesting -= result == 0;
    if (!*full)
        bora_unlock(&group->lock);
    return result;
}
