#include "tests/policies/harness.h"
#include "tests/policies/sample.h"

#define MUST(call) BORA_REQUIRE((call) >= 0, describe(bora_last_error()))

struct bora_test_node bora_node;
bora_publisher *bora_node_publisher;
bora_subscriber *bora_node_subscriber;

static void join(void)
{
    bora_node = bora_test_node_open();
}

static void leave(void)
{
    MUST(bora_engine_close(bora_node.engine));
}

static void open_endpoint(struct end *end)
{
    static const bora_type *const types[] = {&ShapeType_type, &keys_Final_type,
                                             &keys_Appendable_type, &keys_Mutable_type};
    bora_topic *topic = bora_test_topic(bora_node, end->topic, types[end->form]);
    bora_writer_options writing = {.qos = end->qos, .publisher = bora_node_publisher};
    bora_reader_options reading = {
        .qos = end->qos, .instance_events = true, .subscriber = bora_node_subscriber};
    bora_writer *writer = NULL;
    bora_reader *reader = NULL;
    MUST(end->is_writer ? bora_writer_create(topic, &writing, &writer)
                        : bora_reader_create(topic, &reading, &reader));
    end->handle = writer ? (void *)writer : reader;
}

static void close_endpoint(struct end *end)
{
    MUST(end->is_writer ? bora_writer_delete(end->handle) : bora_reader_delete(end->handle));
}

static bool set_qos(struct end *end)
{
    return (end->is_writer ? bora_writer_set_qos(end->handle, &end->qos)
                           : bora_reader_set_qos(end->handle, &end->qos)) == 0;
}

/* Disposing names the instance by its key, and unregistering by its handle. */
static int attempt(bora_writer *writer, enum action action, const union sample *sample,
                   bora_timestamp time)
{
    bora_instance instance;
    switch (action) {
    case WRITE:
        return bora_write_at(writer, sample, time);
    case REGISTER:
        return bora_register(writer, sample, &instance);
    case DISPOSE:
        return bora_dispose(writer, sample);
    case UNREGISTER:
        MUST(bora_writer_lookup(writer, sample, &instance));
        return bora_unregister_instance(writer, instance, time);
    case ASSERT_LIVELINESS:
        return bora_assert_liveliness(BORA_ENTITY(writer));
    case BEGIN_SET:
        return bora_begin_coherent(writer);
    case END_SET:
        return bora_end_coherent(writer);
    default:
        return bora_writer_wait_acknowledged(writer, BORA_TEST_PATIENCE);
    }
}

static void perform(struct end *end, enum action action, int key, int value, bora_timestamp time)
{
    union sample sample = make_sample(end->form, key, value);
    MUST(attempt(end->handle, action, &sample, time));
}

static bool take(struct end *end, struct entry *entry)
{
    union sample sample = make_sample(end->form, 0, 0);
    bora_sample_info info;
    int count = bora_take(end->handle, &sample, &info, 1);
    MUST(count);
    if (!count)
        return false;
    *entry = (struct entry){.instance = info.instance,
                            .has_data = info.kind == BORA_SAMPLE_DATA,
                            .disposed = info.instance_state == BORA_NOT_ALIVE_DISPOSED};
    read_sample(end->form, &sample, entry);
    EXPECT(entry->key > 0);
    return true;
}

static bora_status status_of(struct end *end, bora_status_kind writers, bora_status_kind readers)
{
    bora_status status = {0};
    bora_status_kind kind = end->is_writer ? writers : readers;
    if (kind)
        MUST(bora_get_status(end->handle, kind, &status));
    return status;
}

static struct tally count(struct end *end)
{
    bora_status qos =
        status_of(end, BORA_OFFERED_INCOMPATIBLE_QOS, BORA_REQUESTED_INCOMPATIBLE_QOS);
    bora_status life = status_of(end, BORA_LIVELINESS_LOST, BORA_LIVELINESS_CHANGED);
    return (struct tally){
        .matched = (int)status_of(end, BORA_PUBLICATION_MATCHED, BORA_SUBSCRIPTION_MATCHED).current,
        .incompatible = (int)qos.total,
        .policy = qos.policy,
        .deadlines =
            (int)status_of(end, BORA_OFFERED_DEADLINE_MISSED, BORA_REQUESTED_DEADLINE_MISSED).total,
        .alive = (int)life.current,
        .lapsed = end->is_writer ? (int)life.total : (int)life.not_alive,
        .rejected = (int)status_of(end, 0, BORA_SAMPLE_REJECTED).total};
}

const struct stack bora = {"Bora",  join,    leave, open_endpoint, close_endpoint,
                           set_qos, perform, take,  count};
