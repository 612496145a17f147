#include "api/tools/cli/topic/audience.h"

#include "api/dcps/endpoint.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "engine/discovery/compatibility.h"
#include "engine/discovery/peer_name.h"

uint32_t cli_count_possible_readers(const struct cli_domain *domain, bora_writer *writer)
{
    const struct bora_endpoint *own = &bora_endpoint_of(writer)->local.endpoint;
    uint32_t count = 0;
    cli_domain_lock(domain);
    CLI_EACH_ENDPOINT(proxy, domain, own->topic->name) {
        if (bora_is_writer(&proxy->endpoint))
            continue;
        enum bora_verdict verdict = bora_judge(own, &proxy->endpoint);
        count += verdict == BORA_COMPATIBLE || verdict == BORA_TYPE_AWAITED;
    }
    cli_domain_unlock(domain);
    return count;
}

void cli_note_unmatched_readers(const struct cli_domain *domain, bora_writer *writer)
{
    const struct bora_endpoint *own = &bora_endpoint_of(writer)->local.endpoint;
    json_t *notes = json_array(), *note;
    cli_domain_lock(domain);
    CLI_EACH_ENDPOINT(proxy, domain, own->topic->name) {
        const struct bora_endpoint *reader = &proxy->endpoint;
        if (bora_is_writer(reader) || !bora_share_a_partition(&own->qos, &reader->qos) ||
            bora_judge(own, reader) == BORA_COMPATIBLE)
            continue;
        char reason[2 * BORA_LOG_LINE];
        bora_explain(own, reader, reason, sizeof reason);
        CLI_AUTO char *text =
            cli_format("reader %s gets nothing: %s",
                       bora_name_proxy(proxy->participant, reader->guid.entity).text, reason);
        json_array_append_new(notes, cli_json_text(text));
    }
    cli_domain_unlock(domain);
    size_t i;
    json_array_foreach(notes, i, note) {
        cli_note("%s", json_string_value(note));
    }
    json_decref(notes);
}

bool cli_await_delivery(bora_writer *writer, bora_time deadline)
{
    int result;
    do
        result = bora_writer_wait_acknowledged(writer, BORA_MS(250));
    while (result == -ETIMEDOUT && bora_before(bora_now(), deadline) && !cli_stopping());
    return result == 0 || !cli_fail("not all was delivered: %s", bora_last_error());
}
