#include "api/dcps/settings/key_table.h"

#include "api/dcps/error.h"
#include "engine/discovery/endpoint.h"
#include "engine/discovery/locator.h"
#include "pmd/open.h"

#include <arpa/inet.h>
#include <bora/bora.h>
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>

#define WORD_SIZE 64
#define SEPARATORS ", \t"

/* Copies the next word of a list, and moves past it. A word that is too long ends in "...", so that
 * it cannot pass for a valid value. */
static bool next_word(const char **text, char word[WORD_SIZE])
{
    *text += strspn(*text, SEPARATORS);
    int length = (int)strcspn(*text, SEPARATORS);
    if (snprintf(word, WORD_SIZE, "%.*s", length, *text) >= WORD_SIZE)
        memset(word + WORD_SIZE - 4, '.', 3);
    *text += length;
    return length > 0;
}

/* 0 if the word is not a unicast address. A zone such as %eth0 is ignored, since every port is
 * tried. */
static uint32_t parse_host(const char *word, struct bora_ip6_table *table)
{
    struct in_addr ip4;
    if (inet_pton(AF_INET, word, &ip4) == 1)
        return ntohl(ip4.s_addr) >> 24 < 224 ? ntohl(ip4.s_addr) : 0;
    char address[WORD_SIZE];
    struct in6_addr ip6;
    snprintf(address, sizeof address, "%.*s", (int)strcspn(word, "%"), word);
    if (inet_pton(AF_INET6, address, &ip6) != 1 || IN6_IS_ADDR_UNSPECIFIED(&ip6) ||
        IN6_IS_ADDR_MULTICAST(&ip6) || IN6_IS_ADDR_V4MAPPED(&ip6))
        return 0;
    return table ? bora_ip6_add_kept(table, &ip6) : UINT32_MAX;
}

int bora_parse_peers(const char *text, struct bora_ip6_table *table, uint32_t *peers)
{
    int count = 0;
    for (char word[WORD_SIZE]; next_word(&text, word);) {
        uint32_t ip = parse_host(word, table);
        if (!ip)
            return BORA_FAIL(-EINVAL,
                             "peer '%s' is not a host's address, such as 192.0.2.7 or 2001:db8::7",
                             word);
        if (count == BORA_MAX_STATIC_PEERS)
            return BORA_FAIL(-EINVAL, "there are more than %d peers", BORA_MAX_STATIC_PEERS);
        peers[count++] = ip;
    }
    return count;
}

static bool set_number(unsigned *option, const char *text, unsigned least, unsigned most)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < least || value > most)
        return false;
    *option = *option ? *option : (unsigned)value;
    return true;
}

int bora_find_topic_worker(const char *text, unsigned worker_count, const char *topic)
{
    for (size_t length; (length = strcspn(text += strspn(text, SEPARATORS), SEPARATORS));
         text += length) {
        char pattern[BORA_MAX_NAME + WORD_SIZE];
        bool fits =
            (size_t)snprintf(pattern, sizeof pattern, "%.*s", (int)length, text) < sizeof pattern;
        char *colon = strrchr(pattern, ':');
        unsigned worker = 0;
        if (!fits || !colon || colon == pattern || !set_number(&worker, colon + 1, 0, UINT_MAX))
            return BORA_FAIL(-EINVAL, "expected TOPIC:WORKER, such as rt/cmd:1");
        if (worker >= worker_count)
            return BORA_FAIL(-EINVAL, "a topic is given worker %u, but the last worker is %u",
                             worker, worker_count - 1);
        *colon = '\0';
        if (topic && fnmatch(pattern, topic, 0) == 0)
            return (int)worker;
    }
    return 0;
}

static bool set_priority(unsigned *option, const char *text)
{
    return set_number(option, text, 0, BORA_MAX_PRIORITY);
}

static bool set_cpu(bool *pinned, unsigned *option, const char *text)
{
    unsigned cpu = 0;
    if (!strcasecmp(text, "any"))
        return true;
    if (!set_number(&cpu, text, 0, CPU_SETSIZE - 1))
        return false;
    *option = *pinned ? *option : cpu;
    return *pinned = true;
}

/* The word's place in a list that ends with NULL, or -1. */
static int find_word(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (!strcasecmp(text, words[i]))
            return i;
    return -1;
}

static bool apply_port(bora_engine_options *options, const char *text)
{
    struct bora_spec specs[BORA_MAX_MEMBERS];
    options->port = options->port ? options->port : text;
    return bora_specs_parse(text, specs, bora_thread_error()) > 0;
}

static bool apply_peers(bora_engine_options *options, const char *text)
{
    options->peers = options->peers ? options->peers : text;
    return bora_parse_peers(text, NULL, (uint32_t[BORA_MAX_STATIC_PEERS]){0}) >= 0;
}

static bool apply_multicast_ttl(bora_engine_options *options, const char *text)
{
    return set_number(&options->multicast_ttl, text, 1, UINT8_MAX);
}

static bool apply_multicast(bora_engine_options *options, const char *text)
{
    int word = find_word(text, (const char *[]){"all", "discovery", "none", NULL});
    if (word >= 0 && !options->multicast)
        options->multicast = (bora_allowed_multicast)(BORA_ALLOW_ALL_MULTICAST + word);
    return word >= 0;
}

static bool apply_domain_tag(bora_engine_options *options, const char *text)
{
    options->domain_tag = options->domain_tag ? options->domain_tag : text;
    return strlen(text) <= BORA_MAX_DOMAIN_TAG;
}

static bool apply_first_index(bora_engine_options *options, const char *text)
{
    return set_number(&options->first_participant_index, text, 0, BORA_PARTICIPANT_INDICES - 1);
}

static bool apply_wake_ahead(bora_engine_options *options, const char *text)
{
    return set_number(&options->wake_ahead, text, 0, 100);
}

static bool apply_indices(bora_engine_options *options, const char *text)
{
    return set_number(&options->participant_indices, text, 1, BORA_PARTICIPANT_INDICES);
}

static bool apply_sample_size(bora_engine_options *options, const char *text)
{
    return set_number(&options->max_sample_size, text, 4, BORA_MAX_PAYLOAD_SIZE) &&
           strtoul(text, NULL, 10) % 4 == 0;
}

static bool apply_log(bora_engine_options *options, const char *text)
{
    int level = find_word(text, (const char *[]){"off", "warning", "info", NULL});
    if (level >= 0 && !options->log_level)
        options->log_level = (bora_log_level)(BORA_LOG_OFF + level);
    return level >= 0;
}

static bool apply_workers(bora_engine_options *options, const char *text)
{
    return set_number(&options->worker_count, text, 1, BORA_MAX_WORKERS);
}

static bool apply_worker_cpus(bora_engine_options *options, const char *text)
{
    unsigned count = 0;
    for (char word[WORD_SIZE]; next_word(&text, word); count++) {
        bool pinned = !strcasecmp(word, "auto");
        unsigned cpu = pinned ? BORA_CPU_AUTO : 0;
        if (count == BORA_MAX_WORKERS || (!pinned && !set_cpu(&pinned, &cpu, word)))
            return false;
        bora_worker_options *worker = &options->workers[count];
        if (pinned && worker->mode == BORA_WORKER_SLEEPING) {
            worker->mode = BORA_WORKER_PINNED;
            worker->cpu = cpu;
        }
    }
    options->worker_count = options->worker_count ? options->worker_count : count;
    return count > 0;
}

static bool apply_worker_priorities(bora_engine_options *options, const char *text)
{
    unsigned given[BORA_MAX_WORKERS] = {0}, count = 0;
    for (char word[WORD_SIZE]; next_word(&text, word); count++)
        if (count == BORA_MAX_WORKERS || !set_priority(&given[count], word))
            return false;
    unsigned workers = count > 1 ? count : (unsigned)bora_max(options->worker_count, 1);
    for (unsigned i = 0; i < bora_min(workers, BORA_MAX_WORKERS); i++)
        if (!options->workers[i].priority && options->workers[i].mode != BORA_WORKER_CALLER)
            options->workers[i].priority = given[count > 1 ? i : 0];
    return count > 0;
}

static bool apply_topic_workers(bora_engine_options *options, const char *text)
{
    options->topic_workers = options->topic_workers ? options->topic_workers : text;
    return bora_find_topic_worker(text, BORA_MAX_WORKERS, NULL) >= 0;
}

static bool apply_control_cpu(bora_engine_options *options, const char *text)
{
    return set_cpu(&options->pin_control, &options->control_cpu, text);
}

static bool apply_control_priority(bora_engine_options *options, const char *text)
{
    return set_priority(&options->control_priority, text);
}

static bool apply_dispatcher_cpu(bora_engine_options *options, const char *text)
{
    return set_cpu(&options->pin_dispatcher, &options->dispatcher_cpu, text);
}

static bool apply_dispatcher_priority(bora_engine_options *options, const char *text)
{
    return set_priority(&options->dispatcher_priority, text);
}

/* 1 for yes, 0 for no, and -1 for neither. */
static int find_answer(const char *text)
{
    int word = find_word(
        text, (const char *[]){"no", "yes", "false", "true", "off", "on", "0", "1", NULL});
    return word % 2;
}

static bool apply_lock_memory(bora_engine_options *options, const char *text)
{
    options->lock_memory |= find_answer(text) == 1;
    return find_answer(text) >= 0;
}

static bool apply_monitor(bora_engine_options *options, const char *text)
{
    options->no_monitor |= find_answer(text) == 0;
    return find_answer(text) >= 0;
}

#define A_CPU "a CPU's number, or any"
#define A_PRIORITY "a number from 1 to 99, or 0 to inherit"

const struct bora_setting_key bora_setting_keys[] = {
    {"port", apply_port, "a port spec", "`shm+udp:lo`",
     "The wire, or several joined with `+`. [Ports](ports.md) has the grammar."},
    {"peers", apply_peers, "up to 64 IPv4 or IPv6 addresses, with commas between", "none",
     "Hosts to find without multicast. In a file, the key may be repeated.", .repeats = true},
    {"multicast", apply_multicast, "all, discovery or none", "all",
     "What is multicast on a network. With discovery, samples go by unicast unless a topic asks "
     "otherwise. With none, no group is joined or sent to, so list `peers`."},
    {"multicast_ttl", apply_multicast_ttl, "a number from 1 to 255", "1",
     "The TTL, or IPv6's hop limit, of multicast on every port. 1 keeps it on the link. On `via:` "
     "the owner's counts."},
    {"participant_indices", apply_indices, "a number from 1 to 120", "32 with peers, else 120",
     "How many participants a host can have in a domain, and so how many UDP ports are tried at "
     "each peer."},
    {"first_participant_index", apply_first_index, "a number from 0 to 119", "0",
     "The lowest index that a participant takes. Index N has the UDP ports 7410 + 250 x domain + "
     "2 N, and the next."},
    {"domain_tag", apply_domain_tag, "text of up to 64 bytes", "none",
     "Only participants with the same tag meet. It separates systems, and is no secret."},
    {"max_sample_size", apply_sample_size, "bytes, a multiple of 4, up to 67108864", "67108864",
     "The largest serialised sample that is written or received."},
    {"log", apply_log, "off, warning or info", "warning",
     "Warnings say why data is not flowing. Info adds peers, ports and matches coming and going."},
    {"workers", apply_workers, "a number from 1 to 16", "as many as `worker_cpus` lists, else 1",
     "How many workers move data. Each topic is at home on one."},
    {"worker_cpus", apply_worker_cpus,
     "for each worker a CPU's number, auto or any, with commas between", "any",
     "A worker with a CPU spins on it; auto [chooses one](#placing-threads). One with none sleeps "
     "when it is idle."},
    {"worker_priorities", apply_worker_priorities,
     "numbers from 1 to 99, or 0 to inherit: one for all workers, or one each", "0",
     "The workers' SCHED_FIFO priorities."},
    {"topic_workers", apply_topic_workers, "pairs such as rt/cmd:1, with commas between", "none",
     "Which worker a topic is at home on, unless the program says. The first name that matches "
     "counts; `*` and `?` are wildcards. The rest are on worker 0. In a file, the key may be "
     "repeated.",
     .repeats = true},
    {"wake_ahead", apply_wake_ahead, "a percentage of one CPU, from 0 to 100", "0",
     "What threads that wait for periodic samples may spend on [waking just before "
     "each](real-time.md#waking-ahead) and spinning for it. 0 is off."},
    {"control_cpu", apply_control_cpu, A_CPU, "any",
     "Where the control thread runs discovery. It sleeps between events."},
    {"control_priority", apply_control_priority, A_PRIORITY, "0",
     "The control thread's SCHED_FIFO priority."},
    {"dispatcher_cpu", apply_dispatcher_cpu, A_CPU, "any",
     "Where the dispatcher runs listeners and writes the log."},
    {"dispatcher_priority", apply_dispatcher_priority, A_PRIORITY, "0",
     "The dispatcher's SCHED_FIFO priority."},
    {"lock_memory", apply_lock_memory, "yes or no", "no",
     "Faults in and locks all of the process's memory, present and future."},
    {"monitor", apply_monitor, "yes or no", "yes",
     "Lets the process's user and root run [`bora top` and `bora capture`](cli.md#top) on it."},
};

void bora_setting_variable(const struct bora_setting_key *key, char name[BORA_VARIABLE_SIZE])
{
    snprintf(name, BORA_VARIABLE_SIZE, "BORA_%s", key->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
}

/* The Levenshtein distance, ignoring case. */
static unsigned edits_between(const char *text, const char *name)
{
    unsigned row[BORA_VARIABLE_SIZE], length = (unsigned)strlen(name);
    for (unsigned j = 0; j < BORA_VARIABLE_SIZE; j++)
        row[j] = j;
    for (; *text; text++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 1; j <= length; j++) {
            unsigned changed = diagonal + (strncasecmp(text, name + j - 1, 1) != 0);
            diagonal = row[j];
            row[j] = (unsigned)bora_min(changed, bora_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const struct bora_setting_key *bora_nearest_setting(const char *name, unsigned *edits)
{
    const struct bora_setting_key *nearest = bora_setting_keys;
    *edits = UINT_MAX;
    for (size_t i = 0; i < BORA_KEY_COUNT; i++) {
        unsigned own = edits_between(name, bora_setting_keys[i].name);
        if (own < *edits) {
            nearest = &bora_setting_keys[i];
            *edits = own;
        }
    }
    return nearest;
}
