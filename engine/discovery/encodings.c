#include "engine/discovery/encodings.h"

#include "engine/discovery/compatibility.h"
#include "engine/discovery/matching.h"

static unsigned version_in(uint32_t representations)
{
    return representations == BORA_REPRESENTS_XCDR2 ? BORA_ENCODING_XCDR2 : BORA_ENCODING_XCDR1;
}

static int narrow(const struct bora_local_endpoint *local, unsigned encoding,
                  const struct bora_endpoint *peer)
{
    return local->converter->narrow(local->converter, encoding, &peer->type);
}

static int encoding_to(const struct bora_local_endpoint *writer, const struct bora_endpoint *reader)
{
    unsigned version = version_in(bora_offered_to(&writer->endpoint, reader));
    int encoding = (int)version;
    /* A writer whose version varies may have to convert for any reader, which needs this too. */
    if (reader->type.encoding || writer->version)
        encoding = narrow(writer, reader->type.encoding | version, reader);
    return encoding == (int)version && !writer->version ? 0 : encoding;
}

/* A writer's key hashes are learnt from its samples, so they need no converter. */
static int encoding_from(const struct bora_local_endpoint *reader,
                         const struct bora_endpoint *writer)
{
    unsigned forms = bora_payload_encoding(writer) & BORA_PAYLOAD_FORMS;
    int encoding =
        forms ? narrow(reader, forms | version_in(writer->qos.representations), writer) : 0;
    if (encoding < 0)
        return encoding;
    encoding = encoding & BORA_PAYLOAD_FORMS ? encoding : 0;
    if (bora_entity_is_keyed(writer->guid.entity) &&
        (!(writer->type.vendor_traits & BORA_PEER_SENDS_KEYS) || writer->qos.original_encoding))
        encoding |= BORA_HASH_UNTRUSTED | (int)(bora_payload_encoding(writer) & BORA_HASH_FORMS);
    return encoding;
}

int bora_encoding_of_match(const struct bora_local_endpoint *local,
                           const struct bora_endpoint *peer)
{
    if (!local->converter)
        return 0;
    return local->writer ? encoding_to(local, peer) : encoding_from(local, peer);
}

void bora_encoding_count(struct bora_local_endpoint *writer, unsigned encoding, int change)
{
    if (!writer->version)
        return;
    *(encoding & BORA_ENCODING_XCDR1 ? &writer->xcdr1_readers : &writer->xcdr2_readers) += change;
    /* Relaxed: a change that turns out to have the wrong version is converted. */
    atomic_store_explicit(writer->version,
                          writer->xcdr1_readers && !writer->xcdr2_readers ? BORA_ENCODING_XCDR1
                                                                          : BORA_ENCODING_XCDR2,
                          memory_order_relaxed);
}

static bool hears_offer(struct bora_local_endpoint *writer, struct bora_endpoint *reader)
{
    return reader->type.vendor_traits & BORA_PEER_PREFERS_XCDR1 &&
           bora_are_counterparts(writer, reader) &&
           bora_share_a_partition(&writer->endpoint.qos, &reader->qos);
}

static bool accepts_offer(struct bora_local_endpoint *writer, struct bora_endpoint *reader)
{
    return bora_offered_to(&writer->endpoint, reader) & reader->qos.representations;
}

bool bora_offer_is_refused(struct bora_local_endpoint *writer, struct bora_endpoint *newcomer)
{
    if (!writer->version ||
        (newcomer && (!hears_offer(writer, newcomer) || accepts_offer(writer, newcomer))))
        return false;
    bool refused = newcomer;
    BORA_LIST_EACH(struct bora_endpoint, reader, &writer->endpoint.topic->proxy_endpoints,
                   topic_link) {
        if (!hears_offer(writer, reader))
            continue;
        if (accepts_offer(writer, reader))
            return false;
        refused = true;
    }
    return refused;
}

void bora_review_offers(struct bora_topic_entry *topic, struct bora_endpoint *newcomer)
{
    BORA_EACH_LOCAL_ENDPOINT(writer, topic) {
        if (!bora_offer_is_refused(writer, newcomer))
            continue;
        struct bora_endpoint before = writer->endpoint;
        writer->endpoint.type.offers_xcdr1 = !before.type.offers_xcdr1;
        if (bora_sedp_announce(writer))
            bora_rematch_endpoint(&writer->endpoint, &before);
        else
            writer->endpoint.type.offers_xcdr1 = before.type.offers_xcdr1;
    }
}
