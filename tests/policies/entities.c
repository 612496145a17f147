/* Bora's groups, its finding of topics and its ignoring of entities, with a peer. */
#include "tests/policies/harness.h"
#include "tests/policies/sample.h"

#include <string.h>

#define MUST(call) BORA_REQUIRE((call) >= 0, describe(bora_last_error()))

/* A peer's reader follows a publisher's partition, and gets what the publisher held back. */
void test_groups(void)
{
    const bora_qos in_cell = {.partitions = (const char *[]){"cell", NULL}};
    /* Cyclone DDS 0.10 ignores a peer's change of partition, so its reader starts in the cell. */
    bool moves = receiver == &fastdds;
    new_topic(SHAPE);
    struct end *reader =
        open_end(receiver, false, LOSSLESS(.partitions = moves ? NULL : in_cell.partitions));

    bora_qos of_topic = LOSSLESS(.representation = receiver == &fastdds ? BORA_XCDR1 : BORA_XCDR2);
    bora_publisher *publisher;
    bora_topic *topic;
    bora_writer *writer;
    MUST(bora_publisher_create(bora_node.participant, &(bora_group_options){in_cell}, &publisher));
    MUST(bora_topic_create(bora_node.participant, reader->topic, &ShapeType_type,
                           &(bora_topic_options){.qos = &of_topic}, &topic));
    MUST(bora_writer_create(topic, &(bora_writer_options){.publisher = publisher}, &writer));
    struct end ours = {&bora, true, SHAPE, .handle = writer};
    if (moves) {
        settle();
        EXPECT(tally(reader).matched == 0);
        MUST(bora_set_qos(BORA_ENTITY(publisher), NULL));
    }
    meet(&ours, reader, 1);

    MUST(bora_suspend_publications(BORA_ENTITY(publisher)));
    write_at(&ours, 1, 1, BORA_TIMESTAMP_NOW);
    write_at(&ours, 2, 2, BORA_TIMESTAMP_NOW);
    MUST(bora_resume_publications(BORA_ENTITY(publisher)));
    MUST(bora_publisher_wait_acknowledged(publisher, BORA_TEST_PATIENCE));
    expect(reader, "1=1 2=2");
    MUST(bora_publisher_delete(publisher));
    MUST(bora_topic_delete(topic));
}

/* A reader that is told only the topic's name gets the QoS and the history of the peer's writer. */
void test_finding(void)
{
    new_topic(SHAPE);
    struct end *writer = open_end(
        sender, true, LOSSLESS(.durability = BORA_TRANSIENT_LOCAL, .deadline = BORA_SECONDS(99)));
    play(writer, "1=1");
    bora_topic *topic;
    bora_reader *reader;
    MUST(bora_find_topic(bora_node.participant, writer->topic, &ShapeType_type, BORA_TEST_PATIENCE,
                         &topic));
    MUST(bora_reader_create(topic, NULL, &reader));
    expect(&(struct end){&bora, false, SHAPE, .handle = reader}, "1=1");

    bora_guid guid;
    bora_entity_data *data;
    EXPECT(bora_matched(BORA_ENTITY(reader), &guid, 1) == 1);
    MUST(bora_matched_data(BORA_ENTITY(reader), guid, &data));
    EXPECT(strcmp(data->type_name, "ShapeType") == 0 && data->keyed);
    EXPECT(data->qos->deadline == BORA_SECONDS(99) && data->qos->reliability == BORA_RELIABLE);
    bora_entity_data_free(data);
    MUST(bora_reader_delete(reader));
    MUST(bora_topic_delete(topic));
}

/* The peer's writer is still acknowledged when it alone is ignored. */
static void ignore_one_writer(void)
{
    struct pair pair = open_pair(LOSSLESS(), LOSSLESS());
    bora_guid guid;
    EXPECT(bora_matched(pair.reader->handle, &guid, 1) == 1);
    MUST(bora_ignore_publication(bora_node.participant, guid));
    play(pair.writer, "1=1 2=2"); /* which waits for the acknowledgement */
    expect(pair.reader, "");
}

/* The peer's writer lets go of a participant that ignores it, and keeps one that does not. */
void test_ignoring(void)
{
    struct pair pair = open_pair(LOSSLESS(), LOSSLESS());
    struct bora_test_node node = {bora_node.engine};
    MUST(bora_participant_create(node.engine, 0, NULL, &node.participant));
    bora_reader *reader = bora_test_reader(node, pair.writer->topic, &ShapeType_type, LOSSLESS());
    MUST(bora_reader_wait_matched(reader, 1, BORA_TEST_PATIENCE));
    AWAIT(tally(pair.writer).matched == 2);

    bora_guid guid;
    bora_entity_data *data;
    EXPECT(bora_matched(BORA_ENTITY(reader), &guid, 1) == 1);
    MUST(bora_matched_data(BORA_ENTITY(reader), guid, &data));
    MUST(bora_ignore_participant(node.participant, data->participant));
    bora_entity_data_free(data);
    AWAIT(tally(pair.writer).matched == 1);
    play(pair.writer, "1=1");
    expect(pair.reader, "1=1");
    expect(&(struct end){&bora, false, SHAPE, .handle = reader}, "");
    MUST(bora_participant_delete(node.participant));
    ignore_one_writer();
}
