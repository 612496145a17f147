/* Runs random operations on a reader and on a model of the standard's rules, which must agree.
 * usage: cache FIRST_SEED COUNT */
#include "tests/sim/cache_durable.h"
#include "tests/sim/cache_model.h"
#include "tests/sim/network.h"
#include "tests/support/probe.h"

#include <inttypes.h>
#include <stdio.h>

#define OPERATIONS 300
#define TICK BORA_MS(1)

static struct sim *sim;
static struct model model;
static bora_reader *reader;
static bool grouped; /* every endpoint is in a group with GROUP presentation */
static uint64_t samples_checked;

/* Half the runs have query conditions, which are all attached to the waitset. */
static bora_waitset *waitset;
static bora_query_condition *queries[MODEL_QUERIES];

/* Each key's handle, as a writer gave it before the reader had any sample, and the keys in order of
 * those. */
static bora_instance handles[MODEL_KEYS];
static unsigned keys_by_handle[MODEL_KEYS];

/* The first is in the reader's own engine. */
static struct writer {
    bora_topic *topic;
    bora_publisher *publisher;
    bora_writer *handle;
    bool autodispose;
    bool registered[MODEL_KEYS];
    bool disposed[MODEL_KEYS];
} writers[MODEL_WRITERS];

static unsigned below(unsigned bound)
{
    return (unsigned)sim_below(sim, bound);
}

/* Delays end between ticks, so that the time in transit does not matter. */
static bora_duration perhaps_a_delay(void)
{
    return below(3) ? 0 : below(20) * TICK + TICK / 2;
}

static void check_waitset(void)
{
    bora_condition triggered[MODEL_QUERIES];
    int count = bora_waitset_wait(waitset, triggered, MODEL_QUERIES, BORA_NO_WAIT);
    CHECK(count > 0 || count == -ETIMEDOUT);
    for (unsigned index = 0; index < MODEL_QUERIES; index++) {
        bool holds = false;
        for (int i = 0; i < count; i++)
            holds |= triggered[i].entity == BORA_ENTITY(queries[index]);
        CHECK(holds == model_query_judge(&model, index, false), "query %u", index);
    }
}

static void tick(void)
{
    sim_run(sim, TICK - sim->clock.now.ns % TICK);
    model_advance(&model, sim->clock.now);
    if (waitset)
        check_waitset();
}

static bool is_multiple(const bora_loan *loan, void *query)
{
    return probe_read(loan).number % ((struct model_query *)query)->divisor == 0;
}

/* Changes a query's parameter, or replaces the query. */
static void change_query(unsigned index)
{
    struct model_query *query = &model.queries[index];
    query->key = below(MODEL_KEYS);
    const char *parameters[] = {(char[]){(char)('0' + query->key), 0}, NULL};
    if (queries[index] && query->divisor && below(2)) {
        MUST(bora_query_condition_set_parameters(queries[index], parameters));
    } else {
        bora_condition condition = {BORA_ENTITY(queries[index])};
        MUST(bora_query_condition_delete(queries[index]));
        CHECK(!queries[index] || bora_waitset_detach(waitset, &condition) == 0);
        query->states = below(BORA_ANY_STATE + 1);
        query->divisor = below(4);
        bora_content_filter filter = {"key <> %0", parameters, is_multiple, query};
        MUST(bora_query_condition_create(reader, query->states, query->divisor ? &filter : NULL,
                                         &queries[index]));
        MUST(bora_waitset_attach(waitset, &(bora_condition){BORA_ENTITY(queries[index])}));
    }
    CHECK(bora_query_condition_holds(queries[index]) == model_query_judge(&model, index, true));
}

static void create_writer(unsigned index)
{
    struct writer *writer = &writers[index];
    *writer = (struct writer){
        .topic = writer->topic, .publisher = writer->publisher, .autodispose = below(2)};
    bora_qos qos = RELIABLE;
    qos.ownership = model.qos.ownership;
    qos.ownership_strength = qos.ownership ? model.strengths[index] : 0;
    qos.access_scope = grouped ? BORA_INSTANCE_SCOPE : BORA_TOPIC_SCOPE; /* or its publisher's */
    qos.ordered_access = !grouped;
    qos.lifespan = model.lifespan;
    qos.no_autodispose = !writer->autodispose;
    MUST(bora_writer_create(writer->topic,
                            &(bora_writer_options){.qos = qos, .publisher = writer->publisher},
                            &writer->handle));
    MUST(bora_writer_wait_matched(writer->handle, 1, BORA_SECONDS(1)));
    tick();
}

static void learn_handles(bora_topic *topic)
{
    bora_writer *writer = make_writer(topic, (bora_qos){.no_autodispose = true});
    for (unsigned key = 0; key < MODEL_KEYS; key++) {
        MUST(bora_register(writer, &(Probe){.key = key}, &handles[key]));
        unsigned place = key;
        for (; place && handles[keys_by_handle[place - 1]] > handles[key]; place--)
            keys_by_handle[place] = keys_by_handle[place - 1];
        keys_by_handle[place] = key;
    }
    MUST(bora_writer_delete(writer));
}

/* The writers of the other engine share a publisher. */
static bora_subscriber *create_groups(struct sim_host *const *hosts)
{
    bora_group_options options = {
        {.access_scope = BORA_GROUP_SCOPE, .coherent_access = true, .ordered_access = true}};
    for (unsigned i = 0; i < 2; i++)
        MUST(bora_publisher_create(hosts[i]->participant, &options, &writers[i].publisher));
    writers[2].publisher = writers[1].publisher;
    options.qos.ordered_access = model.qos.ordered_access;
    bora_subscriber *subscriber;
    MUST(bora_subscriber_create(hosts[0]->participant, &options, &subscriber));
    return subscriber;
}

static void set_up(uint64_t seed)
{
    sim = sim_create(seed);
    struct sim_host *hosts[] = {sim_add_host(sim, NULL), sim_add_host(sim, NULL)};
    model = (struct model){.instance_events = below(3),
                           .lifespan = perhaps_a_delay(),
                           .strengths = {below(2) ? 1 : 5, 2, 3}};
    grouped = !below(3);
    model.qos = (bora_qos){.reliability = BORA_RELIABLE,
                           .history = below(3) ? BORA_KEEP_LAST : BORA_KEEP_ALL,
                           .ownership = below(3) ? BORA_SHARED : BORA_EXCLUSIVE,
                           .access_scope = BORA_TOPIC_SCOPE,
                           .ordered_access = !below(3),
                           .autopurge_disposed = perhaps_a_delay(),
                           .autopurge_no_writers = perhaps_a_delay()};
    model.qos.depth = model.qos.history == BORA_KEEP_LAST ? 1 + below(4) : 0;
    for (unsigned i = 0; i < MODEL_WRITERS; i++)
        writers[i] = (struct writer){make_topic(hosts[i != 0]->participant, "t", &Probe_type)};
    learn_handles(writers[0].topic);
    bora_reader_options options = {.qos = model.qos, .instance_events = model.instance_events};
    if (grouped) {
        options.subscriber = create_groups(hosts);
        options.qos.access_scope = BORA_INSTANCE_SCOPE;
        options.qos.ordered_access = false;
    }
    MUST(bora_reader_create(writers[0].topic, &options, &reader));
    waitset = NULL;
    memset(queries, 0, sizeof queries);
    if (below(2))
        MUST(bora_waitset_create(hosts[0]->engine, NULL, &waitset));
    for (unsigned i = 0; waitset && i < MODEL_QUERIES; i++)
        change_query(i);
    for (unsigned i = 0; i < MODEL_WRITERS; i++)
        create_writer(i);
}

static bora_instance handle_of(unsigned key)
{
    bora_instance handle = 0;
    Probe_lookup(reader, &(Probe){.key = key}, &handle);
    CHECK(!handle || handle == handles[key]);
    return handle;
}

/* The standard lets a reader forget an instance whenever it likes, so this makes it do so now. */
static void settle(unsigned key)
{
    if (!model.instances[key].forgotten)
        return;
    bora_selector one = {.instance = handle_of(key)};
    CHECK(!one.instance || bora_read_loans_where(reader, &one, &(bora_loan){0}, 1) == 0);
    CHECK(!handle_of(key), "instance %u outlived its writers and its samples", key);
    model.instances[key].forgotten = false;
    sim_run(sim, BORA_US(20));
    model.now = sim->clock.now;
}

static void write_one(unsigned index, unsigned key)
{
    settle(key);
    model_write(&model, index, key);
    MUST(probe_write(writers[index].handle, key, model.number, 0));
    writers[index].registered[key] = true;
    writers[index].disposed[key] = false;
}

static void end_one(unsigned index, unsigned key, bool unregister)
{
    struct writer *writer = &writers[index];
    settle(key);
    int result = unregister ? Probe_unregister(writer->handle, &(Probe){.key = key})
                            : Probe_dispose(writer->handle, &(Probe){.key = key});
    CHECK(result == (unregister && !writer->registered[key] ? -ENOENT : 0));
    if (result < 0)
        return;
    model_end(&model, index, key, !unregister || writer->autodispose || writer->disposed[key],
              unregister);
    writer->disposed[key] = !unregister;
    writer->registered[key] = !unregister;
}

/* A set of values, which the reader must come to hold as if they had been written one by one. */
static void write_set(unsigned index)
{
    for (unsigned key = 0; key < MODEL_KEYS; key++)
        settle(key);
    MUST(bora_publisher_begin_coherent(writers[index].publisher));
    /* The model's queries judge every value, so for them none may be evicted within the set. */
    for (unsigned count = 1 + below(3), key = below(MODEL_KEYS); count > 0; count--)
        write_one(index, (key + (waitset ? count : below(2))) % MODEL_KEYS);
    MUST(bora_publisher_end_coherent(writers[index].publisher));
}

static void dispose_in_order_of_handle(unsigned index)
{
    for (unsigned place = 0; place < MODEL_KEYS; place++)
        if (writers[index].registered[keys_by_handle[place]])
            model_end(&model, index, keys_by_handle[place], true, true);
}

/* They lose their writer together, in no particular order. */
static void abandon_instances(unsigned index)
{
    uint32_t number = model.number;
    for (unsigned key = 0; key < MODEL_KEYS; key++) {
        model.number = number;
        if (writers[index].registered[key])
            model_end(&model, index, key, false, true);
    }
    model.number = number + 1;
}

static void replace_writer(unsigned index)
{
    if (writers[index].autodispose)
        dispose_in_order_of_handle(index);
    else
        abandon_instances(index);
    MUST(bora_writer_delete(writers[index].handle));
    tick();
    create_writer(index);
}

/* What a selection should give, by instance. */
struct expectation {
    unsigned query; /* MODEL_QUERIES for none */
    unsigned total;
    unsigned counts[MODEL_KEYS];
    unsigned indices[MODEL_KEYS][MODEL_SAMPLES];
};

static void expect_of(struct expectation *expected, unsigned key, uint32_t states)
{
    const struct model_instance *instance = &model.instances[key];
    for (unsigned i = 0; i < instance->count; i++)
        if (model_matches(instance, &instance->samples[i], states) &&
            (expected->query == MODEL_QUERIES ||
             model_query_matches(&model, expected->query, key, &instance->samples[i])))
            expected->indices[key][expected->counts[key]++] = i;
    expected->total += expected->counts[key];
}

static void expect_next(struct expectation *expected, bora_instance after, uint32_t states)
{
    for (unsigned place = 0; !expected->total && place < MODEL_KEYS; place++)
        if (handles[keys_by_handle[place]] > after)
            expect_of(expected, keys_by_handle[place], states);
}

static bora_selector choose_selector(struct expectation *expected)
{
    bora_selector selector = {.states = below(2) ? 0 : below(BORA_ANY_STATE + 1)};
    expected->query = waitset ? below(MODEL_QUERIES + 1) : MODEL_QUERIES;
    selector.query = expected->query < MODEL_QUERIES ? queries[expected->query] : NULL;
    unsigned key = below(MODEL_KEYS), how = below(6);
    if (how == 0) {
        CHECK(!model.instances[key].count || handle_of(key));
        selector.instance = handles[key];
        expect_of(expected, key, selector.states);
    } else if (how == 1) { /* perhaps from a handle that the reader lacks, or that never was one */
        selector.next_instance = true;
        selector.instance = below(4) ? handles[key] - below(2) : BORA_NO_INSTANCE;
        expect_next(expected, selector.instance, selector.states);
    } else {
        for (key = 0; key < MODEL_KEYS; key++)
            expect_of(expected, key, selector.states);
    }
    return selector;
}

static uint32_t generation(const struct model_sample *sample)
{
    return sample->disposed_generation + sample->no_writers_generation;
}

static void check_sample(const Probe *value, const bora_sample_info *info,
                         const struct model_sample *sample, const struct model_sample *last)
{
    const struct model_instance *instance = &model.instances[value->key];
    CHECK((info->kind == BORA_SAMPLE_DATA) == sample->has_data);
    CHECK(value->number == (sample->has_data ? sample->number : 0), "got %u", value->number);
    CHECK(sample->has_data ||
          (info->kind == BORA_SAMPLE_DISPOSED) == (instance->state == BORA_NOT_ALIVE_DISPOSED));
    CHECK(info->sample_state == (sample->read ? BORA_READ : BORA_NOT_READ));
    CHECK(info->view_state == (instance->is_new ? BORA_NEW : BORA_NOT_NEW));
    CHECK(info->instance_state == instance->state);
    CHECK(info->disposed_generation == sample->disposed_generation);
    CHECK(info->no_writers_generation == sample->no_writers_generation);
    CHECK(info->generation_rank == generation(last) - generation(sample));
    CHECK(info->absolute_generation_rank ==
          instance->disposed_generation + instance->no_writers_generation - generation(sample));
    CHECK(info->instance == handles[value->key]);
    CHECK(info->lost == 0);
    samples_checked++;
}

static int fetch(const bora_selector *selector, bool take, Probe *values, bora_sample_info *infos,
                 unsigned capacity)
{
    if (below(2))
        return take ? Probe_take_where(reader, selector, values, infos, capacity)
                    : Probe_read_where(reader, selector, values, infos, capacity);
    bora_loan loans[16];
    int count =
        (take ? bora_take_loans_where : bora_read_loans_where)(reader, selector, loans, capacity);
    for (int i = 0; i < count; i++) {
        MUST(Probe_from_loan(&loans[i], &values[i]));
        infos[i] = loans[i].info;
    }
    bora_return_loans(reader, loans, count > 0 ? (size_t)count : 0);
    return count;
}

static struct model_sample *expected_sample(const struct expectation *expected, unsigned key,
                                            unsigned place)
{
    return &model.instances[key].samples[expected->indices[key][place]];
}

static void apply_access(const struct expectation *expected, const unsigned *got, bool take)
{
    for (unsigned key = 0; key < MODEL_KEYS; key++) {
        model.instances[key].is_new &= !got[key];
        for (unsigned place = got[key]; place-- > 0;) {
            expected_sample(expected, key, place)->read = true;
            if (take)
                model_remove(&model.instances[key], expected->indices[key][place]);
        }
    }
}

/* Which instances come first is the reader's choice, unless access is ordered. */
static void access_some(bool take)
{
    static struct expectation expected;
    expected = (struct expectation){0};
    bora_selector selector = choose_selector(&expected);
    Probe values[16] = {0};
    bora_sample_info infos[16];
    unsigned capacity = 1 + below(below(2) ? 2 : 16), got[MODEL_KEYS] = {0}, seen[MODEL_KEYS] = {0};
    int count = fetch(&selector, take, values, infos, capacity);
    CHECK(count == (int)bora_min(capacity, expected.total), "%d of %u", count, expected.total);
    for (int i = 0; i < count; i++)
        CHECK(++got[values[i].key] <= expected.counts[values[i].key]);

    for (int i = 0; i < count; i++) {
        unsigned key = values[i].key;
        const struct model_sample *sample = expected_sample(&expected, key, seen[key]);
        CHECK(model.qos.ordered_access || !seen[key] || values[i - 1].key == key);
        for (unsigned other = 0; model.qos.ordered_access && other < MODEL_KEYS; other++)
            CHECK(seen[other] == expected.counts[other] ||
                  expected_sample(&expected, other, seen[other])->number >= sample->number);
        check_sample(&values[i], &infos[i], sample, expected_sample(&expected, key, got[key] - 1));
        CHECK(infos[i].sample_rank == got[key] - ++seen[key]);
        Probe_free(&values[i]);
    }
    apply_access(&expected, got, take);
}

static void check_latest(unsigned key)
{
    struct model_instance *instance = &model.instances[key];
    unsigned values = instance->count;
    values -= values && !instance->samples[values - 1].has_data;
    Probe value = {0};
    bora_sample_info info;
    bora_duration max_age = below(8) * TICK + TICK / 2;
    int result = Probe_latest_of(reader, handle_of(key), max_age, &value, &info);
    if (!values) {
        CHECK(result == -ENODATA);
        return;
    }
    const struct model_sample *newest = &instance->samples[values - 1];
    bool stands =
        instance->state == BORA_ALIVE && newest->number > instance->orphaned_until &&
        generation(newest) == instance->disposed_generation + instance->no_writers_generation;
    CHECK(result == (!stands                                                 ? -EPIPE
                     : bora_elapsed(newest->written_at, model.now) > max_age ? -ESTALE
                                                                             : 0),
          "got %d", result);
    CHECK(value.number == (result ? 0 : newest->number));
    instance->is_new = false;
    for (unsigned i = 0; i < values; i++)
        instance->samples[i].read = true;
}

static void run(uint64_t seed)
{
    set_up(seed);
    unsigned reads = below(2) ? 0 : 3; /* with none, takes go the short way */
    for (int i = 0; i < OPERATIONS; i++) {
        unsigned choice = below(20 + reads), index = below(MODEL_WRITERS), key = below(MODEL_KEYS);
        if (choice < 2 && grouped)
            write_set(index);
        else if (choice < 9)
            write_one(index, key);
        else if (choice < 15)
            end_one(index, key, choice > 10);
        else if (choice == 15 && !below(3))
            replace_writer(index);
        else if (choice == 15 && waitset)
            change_query(below(MODEL_QUERIES));
        else if (choice < 20)
            access_some(true);
        else if (choice < 22)
            access_some(false);
        else
            check_latest(key);
        tick();
    }
    sim_destroy(sim);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: cache FIRST_SEED COUNT");
    uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
    static char replay[64];
    check_context = replay;
    for (uint64_t seed = first; seed < first + count; seed++) {
        snprintf(replay, sizeof replay, "replay with: cache %" PRIu64 " 1", seed);
        run(seed);
        if (seed % 8 == 0)
            samples_checked += cache_run_durable(seed);
    }
    printf("%" PRIu64 " samples agreed\n", samples_checked);
    return samples_checked ? EXIT_SUCCESS : EXIT_FAILURE;
}
