/* A domain as the bora program sees it: through a participant of its own, whose proxies it reads
 * under control's lock. So what it reports is what the engine knows, judged by the engine's rules.
 */
#pragma once

#include "api/tools/cli/base/engine.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/discovery/partitions.h"

#include <bora/bora.h>

#define CLI_LISTEN_TIME BORA_MS(500) /* long enough for four announcements */
#define CLI_POLL_PERIOD BORA_MS(10)

// clang-format off
#define CLI_EXPECT_OPTION \
    {"expect", CLI_TEXT, "NAME", "listen until a process with this name or id is heard, and fail after 30 s", .repeatable = true}
#define CLI_LISTEN_OPTIONS \
    CLI_PARTITION_FILTER, \
    {"wait", CLI_REAL, "SECONDS", "listen for at least this long first (default: 0.5)", 0, 3600}, \
    CLI_EXPECT_OPTION
// clang-format on

struct cli_domain {
    bora_engine *engine;
    bora_participant *participant;
    struct bora_local_participant *local; /* needs the lock, except for its `domain` */
    const char *const *partitions;        /* the lists of endpoints below keep to these */
};

/* Opens --port, joins --domain, and chooses --partition. False after a message, with nothing to
 * close. */
bool cli_domain_open(struct cli_domain *domain, const struct cli_arguments *arguments,
                     bora_log_callback *on_log);
void cli_domain_close(struct cli_domain *domain);

/* The same, with a participant that peers drop after this long a silence. */
bool cli_domain_open_leased(struct cli_domain *domain, const struct cli_arguments *arguments,
                            bora_log_callback *on_log, bora_duration lease);

/* Joins another domain until the engine is closed. False, with the cause in bora_last_error(). */
bool cli_domain_join(struct cli_domain *domain, bora_engine *engine, uint32_t number);

/* Discovery stands still in between, so nothing may be printed or waited for. */
void cli_domain_lock(const struct cli_domain *domain);
void cli_domain_unlock(const struct cli_domain *domain);

/* Listens for this long, and then for up to 3 s more while a participant has yet to list its
 * endpoints. False if the command should stop. */
bool cli_domain_settle(const struct cli_domain *domain, bora_duration wait);

/* The same, but first it waits for the processes of CLI_EXPECT_OPTION. Also false, after a message,
 * if one is not heard. */
bool cli_domain_expect(const struct cli_domain *domain, const struct cli_arguments *arguments,
                       bora_duration wait);

/* cli_domain_expect(), for as long as CLI_LISTEN_OPTIONS say. */
bool cli_domain_listen(const struct cli_domain *domain, const struct cli_arguments *arguments);

/* Waits until every lookup that has been asked for on the topic has concluded. False likewise. */
bool cli_domain_await_types(const struct cli_domain *domain, const char *topic);

/* The rest need the lock. */

/* Whether the participant has had time to announce all its endpoints, and has not done so. */
bool cli_peer_endpoints_overdue(const struct bora_proxy_participant *peer);

/* Other programs' endpoints on a topic: an array for free(), which ends with NULL. Writers come
 * first, and each kind is in order of GUID. */
struct bora_proxy_endpoint **cli_endpoints_on(const struct bora_topic_entry *topic,
                                              const struct cli_domain *domain);
struct bora_proxy_endpoint **cli_endpoints_named(const struct cli_domain *domain,
                                                 const char *topic);

/* Loops over those of cli_endpoints_named(). */
#define CLI_EACH_ENDPOINT(proxy, domain, topic)                                          \
    for (struct bora_proxy_endpoint **all CLI_AUTO = cli_endpoints_named(domain, topic), \
                                          **at = all, *(proxy);                          \
         ((proxy) = *at); at++)

/* The same domain, with every partition chosen. It needs no lock, and no closing. */
struct cli_domain cli_in_all_partitions(const struct cli_domain *domain);

/* The topic that an operand means, for free(): itself if that is in use or does not start with a
 * slash, and otherwise ROS 2's topic of that name. */
char *cli_resolve_topic(const struct cli_domain *domain, const char *operand);

/* Whether an operand could mean this topic. It needs no lock. */
bool cli_operand_names(const char *operand, const char *topic);

/* Makes a copy that outlasts the lock, with no topic and no learnt type. Free its `type_name`. */
struct bora_endpoint cli_copy_endpoint(const struct bora_endpoint *endpoint);
