#include "api/dcps/settings/settings.h"

#include "api/dcps/error.h"
#include "engine/discovery/locator.h"

#include <errno.h>

/* Each costs a datagram to every static peer, in every announcement period. */
#define INDICES_WITH_PEERS 32

_Static_assert(BORA_MAX_WORKERS == BORA_MAX_QUEUES, "a worker has a queue");
_Static_assert(BORA_MAX_DOMAIN_TAG < BORA_DOMAIN_TAG_SIZE, "discovery keeps a whole tag");

static int check_ranges(const bora_engine_options *options)
{
    if (options->worker_count > BORA_MAX_WORKERS)
        return BORA_FAIL(-EINVAL, "worker_count is %u, and the most is %d", options->worker_count,
                         BORA_MAX_WORKERS);
    if (options->log_level > BORA_LOG_INFO)
        return BORA_FAIL(-EINVAL, "log_level %u is not a bora_log_level", options->log_level);
    if (options->max_sample_size > BORA_MAX_SAMPLE_SIZE || options->max_sample_size % 4)
        return BORA_FAIL(-EINVAL, "max_sample_size %u must be a multiple of 4, and at most %u",
                         options->max_sample_size, BORA_MAX_SAMPLE_SIZE);
    if (options->participant_indices > BORA_PARTICIPANT_INDICES)
        return BORA_FAIL(-EINVAL, "participant_indices is %u, and the most is %d",
                         options->participant_indices, BORA_PARTICIPANT_INDICES);
    if (options->multicast_ttl > UINT8_MAX)
        return BORA_FAIL(-EINVAL, "multicast_ttl is %u, and the most is %d", options->multicast_ttl,
                         UINT8_MAX);
    if (options->multicast > BORA_ALLOW_NO_MULTICAST)
        return BORA_FAIL(-EINVAL, "multicast %u is not a bora_allowed_multicast",
                         options->multicast);
    if (options->domain_tag && strlen(options->domain_tag) > BORA_MAX_DOMAIN_TAG)
        return BORA_FAIL(-EINVAL, "domain_tag is over %d bytes long", BORA_MAX_DOMAIN_TAG);
    if (options->wake_ahead > 100)
        return BORA_FAIL(-EINVAL, "wake_ahead is %u, and the most is 100", options->wake_ahead);
    if (options->topic_workers && strlen(options->topic_workers) >= BORA_SETTING_SIZE)
        return BORA_FAIL(-EINVAL, "topic_workers is over %d bytes long", BORA_SETTING_SIZE - 1);
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

static unsigned or_else(unsigned option, unsigned fallback)
{
    return option ? option : fallback;
}

int bora_read_settings(const bora_engine_options *options, struct bora_settings *settings)
{
    static const enum bora_severity verbosities[] = {[BORA_LOG_DEFAULT] = BORA_WARNING,
                                                     [BORA_LOG_OFF] = BORA_SILENT,
                                                     [BORA_LOG_WARNING] = BORA_WARNING,
                                                     [BORA_LOG_INFO] = BORA_INFO};
    bora_engine_options *all = &settings->options;
    struct bora_runtime_config *config = &settings->config;
    *all = *options;
    *config = (struct bora_runtime_config){0};
    int result = check_ranges(options);
    if (result < 0 || (result = bora_apply_file_and_environment(all, &settings->sources)) < 0 ||
        (result = bora_parse_peers(all->peers ? all->peers : "", NULL, config->static_peers)) < 0)
        return result;
    all->port = all->port ? all->port : BORA_DEFAULT_PORT;
    config->static_peer_count = (unsigned)result;
    config->participant_indices =
        or_else(all->participant_indices, result ? INDICES_WITH_PEERS : BORA_PARTICIPANT_INDICES);
    if (all->first_participant_index >= config->participant_indices)
        return BORA_FAIL(-EINVAL, "first_participant_index is %u, but participant_indices is %u",
                         all->first_participant_index, config->participant_indices);
    config->first_participant_index = all->first_participant_index;
    config->domain_tag = all->domain_tag ? all->domain_tag : "";
    config->max_sample_size = or_else(all->max_sample_size, BORA_MAX_SAMPLE_SIZE);
    config->worker_count = or_else(all->worker_count, 1);
    config->wake_ahead = all->wake_ahead;
    config->verbosity = verbosities[all->log_level];
    all->topic_workers = all->topic_workers ? all->topic_workers : "";
    if ((result = bora_find_topic_worker(all->topic_workers, config->worker_count, NULL)) < 0)
        return bora_name_setting_source(&settings->sources,
                                        options->topic_workers ? NULL : "topic_workers", result);
    result = bora_place_threads(&(struct bora_placement_request){all, options, ""}, config,
                                &settings->placement);
    return result < 0 ? bora_name_setting_source(&settings->sources,
                                                 settings->placement.refused_key, result)
                      : 0;
}
