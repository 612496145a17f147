/* Filtered topics and query conditions on a peer's samples, and request and reply with a peer. */
#include "tests/policies/harness.h"
#include "tests/policies/sample.h"

#include <string.h>

#define MUST(call) BORA_REQUIRE((call) >= 0, describe(bora_last_error()))

static bora_topic *topic_of(const struct end *end)
{
    bora_topic *topic;
    MUST(bora_topic_create(bora_node.participant, end->topic, &keys_Final_type, NULL, &topic));
    return topic;
}

static int take_value(bora_reader *reader, bora_query_condition *query)
{
    keys_Final sample = {0};
    AWAIT(bora_take_where(reader, &(bora_selector){.query = query}, &sample, NULL, 1) == 1);
    return sample.value;
}

/* Each sample is written just after the change that lets it through, which a writer that filtered
 * for the reader would not have heard of. */
void test_queries(void)
{
    new_topic(FINAL);
    struct end *writer = open_end(sender, true, LOSSLESS());
    bora_topic *topic = topic_of(writer);
    char number[] = "1";
    const char *parameters[] = {number, NULL};
    bora_reader_options options = {.qos = LOSSLESS()};
    MUST(bora_filtered_topic_create(topic, "one", &(bora_content_filter){"number = %0", parameters},
                                    &options.filtered_topic));
    bora_reader *reader;
    bora_query_condition *large;
    MUST(bora_reader_create(topic, &options, &reader));
    MUST(bora_query_condition_create(reader, 0, &(bora_content_filter){"value > 100"}, &large));
    AWAIT(tally(writer).matched == 1 && bora_reader_match_status(reader).matched == 1);
    for (int key = 1; key <= MAX_KEY; key++) {
        number[0] = (char)('0' + key);
        MUST(bora_filtered_topic_set_parameters(options.filtered_topic, parameters));
        write_at(writer, key, key, BORA_TIMESTAMP_NOW);
        write_at(writer, key % MAX_KEY + 1, 200, BORA_TIMESTAMP_NOW);
        write_at(writer, key, 100 + key, BORA_TIMESTAMP_NOW);
        EXPECT(take_value(reader, large) == 100 + key);
        EXPECT(take_value(reader, NULL) == key);
    }
    MUST(bora_reader_delete(reader));
}

static struct entry take_entry(struct end *reader)
{
    struct entry entry = {0};
    AWAIT(reader->stack->take(reader, &entry));
    return entry;
}

static bool names(bora_sample_identity identity, bora_guid guid, uint64_t sequence)
{
    return memcmp(&identity.writer, &guid, sizeof guid) == 0 && identity.sequence == sequence;
}

/* The peer answers to the reader's GUID as ROS 2 does, and then to the writer's as DDS-RPC does. */
static void ask_peer(struct end *reader, struct end *writer)
{
    bora_requester *requester;
    MUST(bora_requester_create(topic_of(reader), topic_of(writer), NULL, &requester));
    AWAIT(tally(writer).matched == 1);
    for (int round = 1; round <= 2; round++) {
        uint64_t sent, answered;
        union sample sample = make_sample(FINAL, 1, round);
        MUST(bora_send_request(requester, &sample, &sent, BORA_TEST_PATIENCE));
        struct entry request = take_entry(reader);
        EXPECT(request.value == round && request.identity.sequence == sent);
        EXPECT(names(request.related, bora_reader_guid(bora_requester_reader(requester)), 0));
        writer->related = (bora_sample_identity){writer->guid, sent}; /* for another requester */
        write_at(writer, 1, 99, BORA_TIMESTAMP_NOW);
        writer->related.writer = round == 1 ? request.related.writer : request.identity.writer;
        write_at(writer, 1, 10 * round, BORA_TIMESTAMP_NOW);
        MUST(bora_take_reply(requester, &sample, &answered, BORA_TEST_PATIENCE));
        EXPECT(answered == sent && sample.final.value == 10 * round);
    }
    MUST(bora_requester_delete(requester));
}

/* The peer's first request names its reader, and its second does not. */
static void answer_peer(struct end *writer, struct end *reader)
{
    bora_replier *replier;
    MUST(bora_replier_create(topic_of(writer), topic_of(reader), NULL, &replier));
    AWAIT(tally(writer).matched == 1);
    for (int round = 1; round <= 2; round++) {
        writer->related.writer = round == 1 ? reader->guid : (bora_guid){0};
        write_at(writer, 1, round, BORA_TIMESTAMP_NOW);
        keys_Final sample = {0};
        bora_request_id id;
        MUST(bora_take_request(replier, &sample, &id, BORA_TEST_PATIENCE));
        sample.value *= 10;
        MUST(bora_send_reply(replier, &id, &sample, BORA_TEST_PATIENCE));
        struct entry reply = take_entry(reader);
        EXPECT(reply.value == 10 * round);
        EXPECT(names(reply.related, round == 1 ? reader->guid : writer->guid, (uint64_t)round));
    }
    MUST(bora_replier_delete(replier));
}

void test_requests(void)
{
    bool bora_asks = sender == &bora;
    const struct stack *peer = bora_asks ? receiver : sender;
    new_topic(FINAL);
    struct end *requests = open_end(peer, !bora_asks, LOSSLESS());
    new_topic(FINAL);
    (bora_asks ? ask_peer : answer_peer)(requests, open_end(peer, bora_asks, LOSSLESS()));
}
