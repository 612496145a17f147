#include "api/tools/cli/discovery/partitions.h"

#include "api/tools/cli/base/output.h"

#include <fnmatch.h>

const char *cli_next_partition(const struct bora_endpoint_qos *qos, const char *name)
{
    if (!qos->partitions_size)
        return name ? NULL : "";
    name = name ? name + strlen(name) + 1 : qos->partitions;
    return name < qos->partitions + qos->partitions_size ? name : NULL;
}

/* In DDS two names with wildcards never match, so this makes a plain name that `partition`
 * matches. */
static void name_within(const char *partition, char name[BORA_MAX_PARTITION_BYTES])
{
    const char *last = name + BORA_MAX_PARTITION_BYTES - 1;
    for (const char *at = partition, *close; *at && name < last; at++) {
        bool negated = at[1] == '!' || at[1] == '^';
        if (*at == '[' && at[1 + negated] && (close = strchr(at + 2 + negated, ']'))) {
            *name++ = *(negated ? "~" : at + 1);
            at = close;
        } else if (*at != '*') {
            *name++ = *(*at == '?' ? "_" : at);
        }
    }
    *name = '\0';
}

/* If both names have wildcards, it tries a plain name made from each against the other. */
static bool meet(const char *wanted, const char *own, char name[BORA_MAX_PARTITION_BYTES])
{
    name_within(own, name);
    if (strcmp(wanted, own) == 0 || fnmatch(wanted, name, 0) == 0)
        return true;
    name_within(wanted, name);
    return fnmatch(own, name, 0) == 0 && fnmatch(wanted, name, 0) == 0 && strpbrk(own, "*?[");
}

bool cli_meet_in_partition(const char *const *choice, const struct bora_endpoint_qos *qos,
                           char name[BORA_MAX_PARTITION_BYTES])
{
    if (!*choice)
        return meet("*", cli_next_partition(qos, NULL), name);
    for (; *choice; choice++)
        for (const char *own = NULL; (own = cli_next_partition(qos, own));)
            if (meet(*choice, own, name))
                return true;
    return false;
}

bool cli_is_chosen(const char *const *choice, const struct bora_endpoint_qos *qos)
{
    char name[BORA_MAX_PARTITION_BYTES];
    return !*choice || cli_meet_in_partition(choice, qos, name);
}

char *cli_name_partitions(const struct bora_endpoint_qos *qos)
{
    if (qos->partitions_size <= 1)
        return cli_format("the default partition");
    CLI_AUTO char *list = NULL;
    size_t count = 0;
    for (const char *name = NULL; (name = cli_next_partition(qos, name)); count++)
        cli_append_item(&list, "'%s'", name);
    return cli_format("partition%s %s", cli_plural(count), list);
}
