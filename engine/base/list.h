/* An intrusive circular list, for one thread. The head is a link too. A zeroed link is in no list;
 * a head needs bora_list_init(). */
#pragma once

#include "engine/base/util.h"

struct bora_link {
    struct bora_link *next;
    struct bora_link *previous;
};

static inline void bora_list_init(struct bora_link *list)
{
    list->next = list->previous = list;
}

static inline bool bora_list_empty(const struct bora_link *list)
{
    return list->next == list;
}

static inline bool bora_linked(const struct bora_link *link)
{
    return link->next != NULL;
}

/* Inserts before `position`, which appends if that is the head. */
static inline void bora_list_append(struct bora_link *position, struct bora_link *link)
{
    link->next = position;
    link->previous = position->previous;
    position->previous->next = link;
    position->previous = link;
}

/* Does nothing to a link that is in no list. */
static inline void bora_unlink(struct bora_link *link)
{
    if (!bora_linked(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = link->previous = NULL;
}

static inline void *bora_list_item(const struct bora_link *list, struct bora_link *link,
                                   size_t offset)
{
    return link == list ? NULL : (char *)link - offset;
}

#define BORA_LIST_FIRST(list, type, member) \
    ((type *)bora_list_item(list, (list)->next, offsetof(type, member)))

/* The body may unlink or free `item`, but no other element. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` form a declaration
#define BORA_LIST_EACH(type, item, list, member)                                                 \
    for (type *item = BORA_LIST_FIRST(list, type, member), *item##_after;                        \
         item &&                                                                                 \
         (item##_after = bora_list_item(list, item->member.next, offsetof(type, member)), true); \
         item = item##_after)
// NOLINTEND(bugprone-macro-parentheses)
