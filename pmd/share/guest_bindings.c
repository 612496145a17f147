#include "pmd/share/guest_bindings.h"

#include "pmd/os/fd.h"

#include <stdlib.h>

/* Returns the link that points to the binding, or the list's last, which is NULL. */
static struct bora_guest_binding **find(struct bora_guest_bindings *bindings,
                                        struct bora_address address)
{
    struct bora_guest_binding **link = &bindings->all;
    while (*link && ((*link)->address.ip != address.ip || (*link)->address.port != address.port))
        link = &(*link)->next;
    return link;
}

/* Frees the bindings that are neither wanted, granted nor being asked for. */
static void prune(struct bora_guest_bindings *bindings)
{
    for (struct bora_guest_binding **link = &bindings->all, *binding; (binding = *link);) {
        if (binding->wanted || binding->granted || binding == bindings->asked) {
            link = &binding->next;
            continue;
        }
        *link = binding->next;
        free(binding);
    }
}

static unsigned *count_of(struct bora_guest_bindings *bindings,
                          const struct bora_guest_binding *binding)
{
    return binding->address.ip ? &bindings->group_count : &bindings->port_count;
}

struct bora_guest_binding *bora_guest_bindings_want(struct bora_guest_bindings *bindings,
                                                    struct bora_address address)
{
    struct bora_guest_binding **link = find(bindings, address);
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (struct bora_guest_binding){.address = address, .reservation = -1};
    if (*link && !(*link)->wanted) {
        (*link)->wanted = true;
        (*link)->refusal = bora_share_allows(address.port, (*count_of(bindings, *link))++);
    }
    return *link;
}

static void withdraw(struct bora_guest_bindings *bindings, struct bora_guest_binding *binding)
{
    *count_of(bindings, binding) -= binding->wanted;
    binding->refusal = 0;
    bora_fd_close(binding->reservation);
    binding->reservation = -1;
    binding->wanted = false;
}

void bora_guest_bindings_withdraw(struct bora_guest_bindings *bindings, struct bora_address address)
{
    struct bora_guest_binding *binding = *find(bindings, address);
    if (binding)
        withdraw(bindings, binding);
    prune(bindings);
}

bool bora_guest_bindings_next(struct bora_guest_bindings *bindings,
                              struct bora_share_request *request)
{
    struct bora_guest_binding *binding = bindings->asked ? NULL : bindings->all;
    while (binding && (binding->wanted == binding->granted || binding->refusal))
        binding = binding->next;
    if (!binding)
        return false;
    bindings->asked = binding;
    *request =
        (struct bora_share_request){binding->address.ip, binding->address.port, binding->wanted};
    return true;
}

void bora_guest_bindings_answer(struct bora_guest_bindings *bindings, int result)
{
    struct bora_guest_binding *binding = bindings->asked;
    if (!binding)
        return;
    binding->granted = !binding->granted && result == 0;
    binding->refusal = result;
    bindings->asked = NULL;
    prune(bindings);
}

const struct bora_guest_binding *
bora_guest_bindings_refused(const struct bora_guest_bindings *bindings)
{
    const struct bora_guest_binding *binding = bindings->all;
    while (binding && !binding->refusal)
        binding = binding->next;
    return binding;
}

void bora_guest_bindings_retry(struct bora_guest_bindings *bindings)
{
    for (struct bora_guest_binding *binding = bindings->all; binding; binding = binding->next)
        binding->refusal = 0;
}

void bora_guest_bindings_reset(struct bora_guest_bindings *bindings)
{
    for (struct bora_guest_binding *binding = bindings->all; binding; binding = binding->next) {
        binding->granted = false;
        binding->refusal = 0;
    }
    bindings->asked = NULL;
    prune(bindings);
}

void bora_guest_bindings_destroy(struct bora_guest_bindings *bindings)
{
    for (struct bora_guest_binding *binding = bindings->all; binding; binding = binding->next)
        withdraw(bindings, binding);
    bora_guest_bindings_reset(bindings);
}
