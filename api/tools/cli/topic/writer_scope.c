#include "api/tools/cli/topic/writer_scope.h"

#include "engine/discovery/proxy_endpoint.h"

static const char *const default_partition[] = {"", NULL};

static size_t count_writers_in(const char *const *choice, struct bora_proxy_endpoint **endpoints)
{
    size_t count = 0;
    for (; *endpoints && bora_is_writer(&(*endpoints)->endpoint); endpoints++)
        count += cli_is_chosen(choice, &(*endpoints)->endpoint.qos);
    return count;
}

/* With the lock. The default partition if a writer is there, or else one that every writer is in.
 * `first` may have gone already. */
static bool find_partition(struct cli_scope *scope, const struct bora_endpoint_qos *first,
                           struct bora_proxy_endpoint **endpoints)
{
    if (cli_is_chosen(default_partition, first) || count_writers_in(default_partition, endpoints))
        return true;
    size_t writers = count_writers_in((const char *[]){NULL}, endpoints);
    for (size_t i = 0; i <= writers; i++) {
        const struct bora_endpoint_qos *qos = i ? &endpoints[i - 1]->endpoint.qos : first;
        for (const char *name = NULL; (name = cli_next_partition(qos, name));)
            if (cli_meet_in_partition((const char *[]){name, NULL}, first, scope->partition) &&
                count_writers_in((const char *[]){scope->partition, NULL}, endpoints) == writers)
                return true;
    }
    return false;
}

/* With the lock. For free(). */
static char *list_partitions(struct bora_proxy_endpoint **endpoints)
{
    char *list = NULL;
    json_auto_t *seen = json_object();
    for (; *endpoints && bora_is_writer(&(*endpoints)->endpoint); endpoints++) {
        const struct bora_endpoint_qos *qos = &(*endpoints)->endpoint.qos;
        for (const char *name = NULL; (name = cli_next_partition(qos, name));) {
            if (!json_object_get(seen, name))
                cli_append_choice(&list, json_object_size(seen), name);
            json_object_set_new_nocheck(seen, name, json_true());
        }
    }
    return list;
}

/* Chooses the topic and partition to follow. Which writer is discovered first is chance, so if that
 * one is outside the default partition, this listens for others first. */
static void settle(struct cli_scope *scope, const char *topic, const struct bora_endpoint_qos *qos)
{
    scope->has_partition = scope->one_partition && !*scope->domain->partitions;
    if (scope->has_partition && !cli_is_chosen(default_partition, qos))
        cli_domain_settle(scope->domain, CLI_LISTEN_TIME);
    cli_domain_lock(scope->domain);
    struct bora_proxy_endpoint **endpoints = cli_endpoints_named(scope->domain, scope->operand);
    bool is_literal = *endpoints && bora_is_writer(&(*endpoints)->endpoint);
    scope->topic = cli_need(strdup(is_literal ? scope->operand : topic));
    free(endpoints);
    endpoints = cli_endpoints_named(scope->domain, scope->topic);
    if (is_literal)
        qos = &endpoints[0]->endpoint.qos;
    scope->ambiguous = scope->has_partition && !find_partition(scope, qos, endpoints);
    CLI_AUTO char *choices = scope->ambiguous ? list_partitions(endpoints) : NULL;
    cli_domain_unlock(scope->domain);
    if (scope->ambiguous)
        cli_fail("the writers of '%s' are in different partitions: give --partition one of %s, or "
                 "--info to see them all, each labelled",
                 scope->topic, choices ? choices : "them");
    else if (*scope->partition)
        cli_note("reading partition '%s'", scope->partition);
    free(endpoints);
}

/* Prints the text unless it has been printed before, and frees it. */
static void mention(struct cli_scope *scope, char *text)
{
    if (!scope->mentioned)
        scope->mentioned = json_object();
    if (!json_object_get(scope->mentioned, text))
        cli_note("%s", text);
    json_object_set_new_nocheck(scope->mentioned, text, json_true());
    free(text);
}

bool cli_scope_admits(struct cli_scope *scope, const char *topic,
                      const struct bora_endpoint_qos *qos, char partition[BORA_MAX_PARTITION_BYTES])
{
    if (!cli_meet_in_partition(scope->domain->partitions, qos, partition) &&
        *scope->domain->partitions)
        return false;
    if (!scope->topic)
        settle(scope, topic, qos);
    if (scope->ambiguous)
        return false;
    if (strcmp(topic, scope->topic) != 0) {
        mention(scope, cli_format("this is '%s'; '%s' is another topic, and is left out",
                                  scope->topic, topic));
        return false;
    }
    if (!scope->has_partition ||
        cli_meet_in_partition((const char *[]){scope->partition, NULL}, qos, partition))
        return true;
    CLI_AUTO char *where = cli_name_partitions(qos);
    mention(scope, cli_format("a writer in %s is left out; see --partition", where));
    return false;
}

void cli_scope_free(struct cli_scope *scope)
{
    free(scope->topic);
    json_decref(scope->mentioned);
}
