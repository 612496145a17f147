#include "pmd/xdp/memberships.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#define TABLE "/proc/thread-self/net/igmp"

int bora_memberships_open(struct bora_memberships *memberships, unsigned interface,
                          struct bora_error *error)
{
    memberships->interface = interface;
    memberships->table = fopen(TABLE, "re");
    return memberships->table ? 0 : bora_fail_errno(error, "cannot read " TABLE);
}

void bora_memberships_close(struct bora_memberships *memberships)
{
    if (memberships->table)
        fclose(memberships->table);
}

static unsigned long count_own(const struct bora_host *own, uint32_t group)
{
    unsigned long count = 0;
    for (unsigned slot = 0; slot < BORA_SET_SLOTS; slot++)
        count += bora_host_join_of(bora_set_at(&own->joins, slot)).ip == group;
    return count;
}

/* An interface's line starts with its index. Below it, each indented line has a group, as the hex
 * value of its bytes in memory, and how many sockets have joined that. */
void bora_memberships_read(struct bora_memberships *memberships, const struct bora_host *own)
{
    memset(&memberships->foreign, 0, sizeof memberships->foreign);
    bool fitted = true;
    unsigned long interface = 0;
    rewind(memberships->table);
    for (char line[256], *rest; fgets(line, sizeof line, memberships->table);) {
        if (*line != '\t') {
            interface = strtoul(line, NULL, 10);
        } else if (interface == memberships->interface) {
            uint32_t group = ntohl((uint32_t)strtoul(line, &rest, 16));
            if (group && strtoul(rest, NULL, 10) > count_own(own, group))
                fitted &= bora_set_add(&memberships->foreign, group);
        }
    }
    memberships->complete = fitted && !ferror(memberships->table);
}
