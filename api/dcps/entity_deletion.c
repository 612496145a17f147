/* Deletes entities that other threads may be using. The thread that closes an entity's slot owns
 * its deletion. It ends the waits on it, and holds no lock while the calls under way finish. */
#include "api/dcps/listener.h"
#include "api/dcps/waitset_entries.h"

/* The entities that one call deletes, linked through `next_doomed`. */
struct doom {
    bora_engine *engine;
    struct bora_dcps_entity *first;
    bool waits_for_loans;
};

static struct bora_link *children_of(struct bora_dcps_entity *entity)
{
    return &((struct bora_dcps_participant *)entity)->children;
}

/* With control's lock. */
static bool condemn(struct doom *doom, struct bora_dcps_entity *entity)
{
    if (!bora_slot_close(bora_slot_of(entity->handle)))
        return false;
    entity->next_doomed = doom->first;
    doom->first = entity;
    return true;
}

static void condemn_children(struct doom *doom, bool topics)
{
    bora_control_lock(&doom->engine->runtime.control);
    for (struct bora_dcps_entity *parent = doom->first; parent; parent = parent->next_doomed) {
        if (parent->kind != BORA_DCPS_PARTICIPANT)
            continue;
        BORA_LIST_EACH(struct bora_dcps_entity, child, children_of(parent), link) {
            if ((child->kind == BORA_DCPS_TOPIC) == topics)
                condemn(doom, child);
        }
    }
    bora_control_unlock(&doom->engine->runtime.control);
}

static void clear_out_users(struct doom *doom)
{
    for (struct bora_dcps_entity *entity = doom->first; entity && !entity->doomed;
         entity = entity->next_doomed) {
        atomic_store_explicit(&entity->statuses->closing, true, memory_order_relaxed);
        bora_signal_raise(&entity->statuses->signal);
        bora_signal_raise(&bora_slot_of(entity->handle)->signal);
        if (entity->kind == BORA_DCPS_WRITER)
            bora_signal_raise(&((struct bora_dcps_writer *)entity)->core.progress);
        bora_notify_waitsets(entity);
        bora_listener_unpin(entity);
    }
    for (struct bora_dcps_entity *entity = doom->first; entity && !entity->doomed;
         entity = entity->next_doomed) {
        bora_slot_drain(bora_slot_of(entity->handle), doom->waits_for_loans);
        entity->doomed = true;
    }
}

/* Other threads may still be deleting some of what it has. */
static void await_dependents(struct bora_dcps_entity *entity)
{
    bora_engine *engine = entity->engine;
    for (;;) {
        uint32_t ticket = bora_signal_prepare(&engine->departures);
        bora_control_lock(&engine->runtime.control);
        bool alone = entity->kind == BORA_DCPS_TOPIC
                         ? !((struct bora_dcps_topic *)entity)->endpoints
                         : bora_list_empty(children_of(entity));
        bora_control_unlock(&engine->runtime.control);
        if (alone)
            return;
        bora_signal_sleep(&engine->departures, ticket, BORA_NEVER);
    }
}

/* Its listener pins only the entity that it is called for, and may have deleted that. */
static void await_listener(struct bora_dcps_entity *participant)
{
    struct bora_lock *listening = &bora_slot_of(participant->handle)->listening;
    bora_lock(listening);
    bora_unlock(listening);
}

static void end(struct bora_dcps_entity *entity, enum bora_dcps_kind kind)
{
    if (kind == BORA_DCPS_TOPIC || kind == BORA_DCPS_PARTICIPANT)
        await_dependents(entity);
    if (kind == BORA_DCPS_PARTICIPANT)
        await_listener(entity);
    if (kind == BORA_DCPS_READER)
        bora_reader_end((struct bora_dcps_reader *)entity);
    else if (kind == BORA_DCPS_WRITER)
        bora_writer_end((struct bora_dcps_writer *)entity);
    else if (kind == BORA_DCPS_TOPIC)
        bora_topic_end((struct bora_dcps_topic *)entity);
    else if (kind == BORA_DCPS_PARTICIPANT)
        bora_participant_end((struct bora_dcps_participant *)entity);
    else if (kind == BORA_DCPS_WAITSET)
        bora_waitset_end(entity);

    bora_engine *engine = entity->engine;
    bora_control_lock(&engine->runtime.control);
    bora_unlink(&entity->link);
    if (entity->topic)
        entity->topic->endpoints--;
    bora_slots_give(&engine->slots, bora_slot_of(entity->handle));
    bora_signal_raise(&engine->departures);
    bora_control_unlock(&engine->runtime.control);
    free(entity);
}

static void end_each(struct doom *doom, enum bora_dcps_kind kind)
{
    for (struct bora_dcps_entity **link = &doom->first, *entity; (entity = *link);) {
        if (entity->kind != kind) {
            link = &entity->next_doomed;
            continue;
        }
        *link = entity->next_doomed;
        end(entity, kind);
    }
}

/* Parents are closed first, so that no child is still being made. Writers linger together, and
 * while their readers still exist. */
static void carry_out(struct doom *doom)
{
    clear_out_users(doom);
    condemn_children(doom, true);
    condemn_children(doom, false);
    clear_out_users(doom);

    bora_time since = bora_time_of(doom->engine);
    for (struct bora_dcps_entity *entity = doom->first; entity; entity = entity->next_doomed) {
        if (entity->kind == BORA_DCPS_WRITER)
            bora_writer_wind_down((struct bora_dcps_writer *)entity, since);
    }
    bora_time disposed_at = bora_time_of(doom->engine);
    for (struct bora_dcps_entity *entity = doom->first; entity; entity = entity->next_doomed) {
        if (entity->kind == BORA_DCPS_WRITER)
            bora_writer_await_disposes((struct bora_dcps_writer *)entity, since, disposed_at);
    }
    static const enum bora_dcps_kind order[] = {BORA_DCPS_WAITSET, BORA_DCPS_GUARD,
                                                BORA_DCPS_READER,  BORA_DCPS_WRITER,
                                                BORA_DCPS_TOPIC,   BORA_DCPS_PARTICIPANT};
    for (size_t i = 0; i < BORA_LENGTH(order); i++)
        end_each(doom, order[i]);
}

/* With control's lock. */
static int check_deletable(struct bora_dcps_entity *entity)
{
    if (bora_slot_has_loans(bora_slot_of(entity->handle)))
        return BORA_FAIL(-EBUSY, "samples of topic '%s' are on loan: end the loans first",
                         entity->topic->entry->name);
    const struct bora_dcps_topic *topic = (struct bora_dcps_topic *)entity;
    if (entity->kind == BORA_DCPS_TOPIC && topic->endpoints)
        return BORA_FAIL(-EBUSY, "topic '%s' still has writers or readers", topic->entry->name);
    return 0;
}

static int check_family(struct bora_dcps_entity *entity)
{
    if (entity->kind != BORA_DCPS_PARTICIPANT)
        return check_deletable(entity);
    if (bora_current_dispatcher)
        return bora_refuse(-EDEADLK, "a listener may not delete a participant");
    BORA_LIST_EACH(struct bora_dcps_entity, child, children_of(entity), link) {
        if (child->topic && check_deletable(child) < 0)
            return -EBUSY;
    }
    return 0;
}

int bora_entity_delete(void *handle)
{
    int result = handle ? bora_pin_outside_callback(handle) : 0;
    if (!handle || result < 0)
        return result;
    struct bora_dcps_entity *entity = bora_entity_of(handle);
    struct doom doom = {.engine = entity->engine, .waits_for_loans = true};
    bora_control_lock(&doom.engine->runtime.control);
    if ((result = check_family(entity)) == 0 && !condemn(&doom, entity))
        result = bora_wait_result(-EIDRM, NULL);
    bora_control_unlock(&doom.engine->runtime.control);
    if (bora_unpin(handle, result) == 0)
        carry_out(&doom);
    return result;
}

void bora_entities_open(bora_engine *engine)
{
    bora_list_init(&engine->entities);
    bora_mutex_init(&engine->settings);
}

void bora_entities_delete(bora_engine *engine)
{
    /* A listener that is still running may make more. */
    for (bool again = true; again;) {
        struct doom doom = {.engine = engine};
        bora_control_lock(&engine->runtime.control);
        BORA_LIST_EACH(struct bora_dcps_entity, entity, &engine->entities, link) {
            condemn(&doom, entity);
        }
        again = !bora_list_empty(&engine->entities);
        bora_control_unlock(&engine->runtime.control);
        carry_out(&doom);
    }
}

void bora_entities_close(bora_engine *engine)
{
    bora_slots_destroy(&engine->slots);
    bora_waitset_entries_destroy(engine->spare_entries);
    pthread_mutex_destroy(&engine->settings);
}
