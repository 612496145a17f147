#include "pmd/share/guest_bindings.h"

#include <stdlib.h>
#include <unistd.h>

/* Returns the link that points to the claim, or the list's last, which is NULL. */
static struct bora_guest_binding **find(struct bora_guest_bindings *claims,
                                        struct bora_address address)
{
    struct bora_guest_binding **link = &claims->all;
    while (*link && ((*link)->address.ip != address.ip || (*link)->address.port != address.port))
        link = &(*link)->next;
    return link;
}

/* Frees those that neither side has any more to do with. */
static void prune(struct bora_guest_bindings *claims)
{
    for (struct bora_guest_binding **link = &claims->all, *claim; (claim = *link);) {
        if (claim->wanted || claim->granted || claim == claims->asked) {
            link = &claim->next;
            continue;
        }
        *link = claim->next;
        free(claim);
    }
}

static unsigned *count_of(struct bora_guest_bindings *claims,
                          const struct bora_guest_binding *claim)
{
    return claim->address.ip ? &claims->group_count : &claims->port_count;
}

struct bora_guest_binding *bora_guest_bindings_want(struct bora_guest_bindings *claims,
                                                    struct bora_address address)
{
    struct bora_guest_binding **link = find(claims, address);
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (struct bora_guest_binding){.address = address, .reservation = -1};
    if (*link && !(*link)->wanted) {
        (*link)->wanted = true;
        (*link)->refusal = bora_share_allows(address.port, (*count_of(claims, *link))++);
    }
    return *link;
}

static void withdraw(struct bora_guest_bindings *claims, struct bora_guest_binding *claim)
{
    *count_of(claims, claim) -= claim->wanted;
    claim->refusal = 0;
    if (claim->reservation >= 0)
        close(claim->reservation);
    claim->reservation = -1;
    claim->wanted = false;
}

void bora_guest_bindings_withdraw(struct bora_guest_bindings *claims, struct bora_address address)
{
    struct bora_guest_binding *claim = *find(claims, address);
    if (claim)
        withdraw(claims, claim);
    prune(claims);
}

bool bora_guest_bindings_next(struct bora_guest_bindings *claims,
                              struct bora_share_request *request)
{
    struct bora_guest_binding *claim = claims->asked ? NULL : claims->all;
    while (claim && (claim->wanted == claim->granted || claim->refusal))
        claim = claim->next;
    if (!claim)
        return false;
    claims->asked = claim;
    *request = (struct bora_share_request){claim->address.ip, claim->address.port, claim->wanted};
    return true;
}

void bora_guest_bindings_answer(struct bora_guest_bindings *claims, int result)
{
    struct bora_guest_binding *claim = claims->asked;
    if (!claim)
        return;
    claim->granted = !claim->granted && result == 0;
    claim->refusal = result;
    claims->asked = NULL;
    prune(claims);
}

const struct bora_guest_binding *
bora_guest_bindings_refused(const struct bora_guest_bindings *claims)
{
    const struct bora_guest_binding *claim = claims->all;
    while (claim && !claim->refusal)
        claim = claim->next;
    return claim;
}

void bora_guest_bindings_retry(struct bora_guest_bindings *claims)
{
    for (struct bora_guest_binding *claim = claims->all; claim; claim = claim->next)
        claim->refusal = 0;
}

void bora_guest_bindings_reset(struct bora_guest_bindings *claims)
{
    for (struct bora_guest_binding *claim = claims->all; claim; claim = claim->next) {
        claim->granted = false;
        claim->refusal = 0;
    }
    claims->asked = NULL;
    prune(claims);
}

void bora_guest_bindings_destroy(struct bora_guest_bindings *claims)
{
    for (struct bora_guest_binding *claim = claims->all; claim; claim = claim->next)
        withdraw(claims, claim);
    bora_guest_bindings_reset(claims);
}
