/* A writer's life and its statuses. Writing is in write.c. */
#include "api/dcps/qos.h"

#define DEFAULT_WINDOW (256u << 10)
#define DEFAULT_LINGER BORA_SECONDS(1)
#define HIGHEST_RATE_LIMIT UINT64_C(1000000000000)

int bora_writer_create(bora_topic *topic, const bora_writer_options *options, bora_writer **writer)
{
    static const bora_writer_options defaults;
    options = options ? options : &defaults;
    *writer = NULL;
    struct bora_endpoint_settings settings;
    const struct bora_endpoint_config *config = &settings.config;
    int result = bora_refuse_in_callback();
    if (result < 0 ||
        (result = bora_check_reserved(options->reserved, sizeof options->reserved)) < 0 ||
        (result = bora_read_qos(topic, &options->qos, true, &settings)) < 0)
        return result;
    if (topic->type->keyed && !topic->type->check && !config->description.qos.keep_all)
        return bora_refuse(-EINVAL,
                           "an untyped writer cannot tell instances apart: use BORA_KEEP_ALL");

    if (options->rate_limit > HIGHEST_RATE_LIMIT)
        return bora_refuse(-EINVAL, "rate_limit is over 10^12 bytes a second: 0 means no limit");

    bora_writer *created = bora_allocate(sizeof *created);
    if (!created)
        return bora_refuse(-ENOMEM, "out of memory");
    created->type = topic->type;
    created->representation = settings.representation;
    created->max_payload_size = config->max_samples && config->max_payload_size
                                    ? config->max_payload_size
                                    : config->runtime->max_sample_size;
    created->linger = bora_duration_or(options->linger, DEFAULT_LINGER);
    struct bora_flow_control flow = {options->window ? options->window : DEFAULT_WINDOW,
                                     options->rate_limit};
    result = bora_data_writer_open(&created->core, config, &flow, bora_thread_error());
    if (result < 0) {
        free(created);
        return result;
    }
    bora_enlist(config->runtime, &topic->writers, &created->link);
    *writer = created;
    return 0;
}

void bora_writer_linger(bora_writer *writer, uint64_t since)
{
    bora_duration spent =
        (bora_duration)(bora_monotonic_time(writer->core.runtime->simulation) - since);
    bora_data_writer_wait_done(
        &writer->core, writer->linger == BORA_FOREVER ? BORA_FOREVER : writer->linger - spent);
}

void bora_writer_destroy(bora_writer *writer, uint64_t since)
{
    bora_writer_linger(writer, since);
    bora_delist(writer->core.runtime, &writer->link);
    bora_data_writer_close(&writer->core);
    free(writer);
}

int bora_writer_delete(bora_writer *writer)
{
    int result = writer ? bora_refuse_in_callback() : 0;
    if (!writer || result < 0)
        return result;
    if (bora_data_writer_has_loans(&writer->core))
        return bora_refuse(-EBUSY, "the writer has a loan out: commit or cancel it first");
    bora_writer_destroy(writer, bora_monotonic_time(writer->core.runtime->simulation));
    return 0;
}

int bora_writer_wait_matched(bora_writer *writer, uint32_t count, bora_duration timeout)
{
    return bora_wait_result(bora_endpoint_wait_matched(&writer->core.endpoint, writer->core.runtime,
                                                       count, timeout, bora_thread_error()),
                            NULL);
}

int bora_writer_explain_wait(bora_writer *writer, int result, const char *what)
{
    struct bora_rtps_guid reader;
    if (result != -ETIMEDOUT || bora_current_worker ||
        !bora_data_writer_laggard(&writer->core, &reader))
        return bora_wait_result(result, what);
    return BORA_FAIL(result, "%s; the slowest reader is " BORA_GUID_FORMAT, what,
                     BORA_GUID_WORDS(reader.prefix, reader.entity));
}

int bora_writer_wait_acknowledged(bora_writer *writer, bora_duration timeout)
{
    return bora_writer_explain_wait(writer, bora_data_writer_wait_done(&writer->core, timeout),
                                    "some samples were not acknowledged in time");
}

bora_match_status bora_writer_match_status(const bora_writer *writer)
{
    return bora_read_match_status(&writer->core.endpoint.counts);
}

bora_guid bora_writer_guid(const bora_writer *writer)
{
    return bora_public_guid(&writer->core.endpoint.endpoint.guid);
}

const bora_type *bora_writer_type(const bora_writer *writer)
{
    return writer->type;
}

bora_representation bora_writer_representation(const bora_writer *writer)
{
    return writer->representation;
}
