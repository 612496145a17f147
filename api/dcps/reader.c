/* A reader's life and its statuses. Taking is in take.c. */
#include "api/dcps/qos.h"
#include "api/dcps/take.h"

static int check(const bora_type *type, const bora_reader_options *options)
{
    if (options->on_sample && options->qos.max_samples)
        return bora_refuse(-EINVAL,
                           "a reader with on_sample holds no samples: leave max_samples 0");
    if (type->keyed && !type->check && !options->on_sample && options->qos.history != BORA_KEEP_ALL)
        return bora_refuse(-EINVAL,
                           "an untyped reader cannot tell instances apart: use BORA_KEEP_ALL");
    return bora_check_reserved(options->reserved, sizeof options->reserved);
}

int bora_reader_create(bora_topic *topic, const bora_reader_options *options, bora_reader **reader)
{
    static const bora_reader_options defaults;
    options = options ? options : &defaults;
    *reader = NULL;
    struct bora_endpoint_settings settings;
    int result = bora_refuse_in_callback();
    if (result < 0 || (result = check(topic->type, options)) < 0 ||
        (result = bora_read_qos(topic, &options->qos, false, &settings)) < 0)
        return result;

    bora_reader *created = bora_allocate(sizeof *created);
    if (!created)
        return bora_refuse(-ENOMEM, "out of memory");
    created->type = topic->type;
    created->on_sample = options->on_sample;
    created->context = options->context;
    created->core.check = topic->type->check;
    created->core.check_key = topic->type->check_key;
    created->core.on_sample = options->on_sample ? bora_call_on_sample : NULL;
    created->core.instance_events = options->instance_events;
    if ((result = bora_data_reader_open(&created->core, &settings.config, bora_thread_error())) <
        0) {
        free(created);
        return result;
    }
    bora_enlist(settings.config.runtime, &topic->readers, &created->link);
    *reader = created;
    return 0;
}

void bora_reader_destroy(bora_reader *reader)
{
    bora_delist(reader->core.runtime, &reader->link);
    bora_data_reader_close(&reader->core);
    free(reader);
}

int bora_reader_delete(bora_reader *reader)
{
    int result = reader ? bora_refuse_in_callback() : 0;
    if (!reader || result < 0)
        return result;
    if (bora_reader_has_loans(reader))
        return bora_refuse(-EBUSY, "the reader has samples on loan: return them first");
    bora_reader_destroy(reader);
    return 0;
}

int bora_reader_wait(bora_reader *reader, bora_duration timeout)
{
    if (reader->on_sample)
        return bora_refuse(-EINVAL, "a reader with on_sample never has a sample to wait for");
    return bora_wait_result(bora_data_reader_wait(&reader->core, timeout),
                            "no sample came in time");
}

int bora_reader_wait_matched(bora_reader *reader, uint32_t count, bora_duration timeout)
{
    return bora_wait_result(bora_endpoint_wait_matched(&reader->core.endpoint, reader->core.runtime,
                                                       count, timeout, bora_thread_error()),
                            NULL);
}

bora_match_status bora_reader_match_status(const bora_reader *reader)
{
    return bora_read_match_status(&reader->core.endpoint.counts);
}

bora_guid bora_reader_guid(const bora_reader *reader)
{
    return bora_public_guid(&reader->core.endpoint.endpoint.guid);
}

const bora_type *bora_reader_type(const bora_reader *reader)
{
    return reader->type;
}
