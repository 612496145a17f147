/* Entities that go in any order, from listeners and at exit. The sanitizers judge much of this. */
#include "harness.hpp"

#include <algorithm>
#include <dirent.h>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

static int threads()
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    while (const dirent *entry = readdir(tasks))
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

/* How many threads the process has with no engine. */
#ifdef __SANITIZE_THREAD__
constexpr int idle = 2;
#else
constexpr int idle = 1;
#endif

TEST(lifetimes, engine_closes_with_the_last_participant)
{
    DataWriter<Count> writer = Pair<Count>().writer;
    CHECK(threads() > idle);
    writer << Count(1);
    writer = null;
    AWAIT(threads() <= idle);
}

TEST(lifetimes, closing)
{
    Pair<Count> pair;
    THROWS(PreconditionNotMetError, pair.topic.close());
    pair.publisher.close();
    THROWS(AlreadyClosedError, pair.writer << Count(1));
    THROWS(AlreadyClosedError, pair.writer.close());
    THROWS(AlreadyClosedError, DataWriter<Count>(pair.publisher, pair.topic).close());
    pair.writer.listener(nullptr, StatusMask::none());
    AWAIT(pair.reader.subscription_matched_status().current_count() == 0);
    pair.participant.close();
    THROWS(AlreadyClosedError, pair.reader.take());
    THROWS(AlreadyClosedError, pair.topic.name());
    CHECK(dds::domain::find(0) == null);
}

TEST(lifetimes, retaining)
{
    Node<Count>().topic.retain();
    DomainParticipant participant = dds::domain::find(0);
    CHECK(dds::topic::find<AnyTopic>(participant, "Test") != null);
    participant.close();
    participant = null;
    AWAIT(threads() <= idle);
}

/* Two threads drop or close everything, while a listener answers each sample with another. */
TEST(lifetimes, any_order)
{
    for (unsigned seed = 0; seed < 40; seed++) {
        std::cout << "seed " << seed << std::endl;
        std::vector<std::function<void()>> steps;
        std::mt19937 random(seed);
        auto add_entity = [&](Entity entity) {
            steps.emplace_back([entity, closes = random() % 2]() mutable {
                try {
                    if (closes)
                        entity.close();
                } catch (const AlreadyClosedError &) {
                } catch (const PreconditionNotMetError &) {
                }
            });
        };
        WeakReference<DataWriter<Joint>> echo;
        OnData<Joint> listener([&](DataReader<Joint> &reader) {
            try {
                if (reader.take().length())
                    echo.lock() << joint(1);
            } catch (const Exception &) {
            }
        });
        {
            Pair<Joint> pair;
            echo = pair.writer;
            ContentFilteredTopic<Joint> filtered(pair.topic, "Filtered", Filter("angle > 0"));
            DataReader<Joint> second(pair.subscriber, filtered);
            WaitSet waitset;
            QueryCondition query(Query(second, "id = 1"), DataState::any());
            waitset.attach_condition(query).attach_condition(StatusCondition(pair.writer));
            pair.write({joint(1)});
            steps = {[filtered] {}, [waitset] {}, [query] {}, [samples = pair.reader.read()] {}};
            for (const Entity &entity :
                 std::vector<Entity>{pair.participant, pair.topic, pair.publisher, pair.subscriber,
                                     pair.writer, pair.reader, second})
                add_entity(entity);
            pair.reader.listener(&listener, StatusMask::data_available());
            pair.writer << joint(1);
        }
        std::shuffle(steps.begin(), steps.end(), random);
        auto run = [&](size_t first) {
            for (size_t i = first; i < steps.size(); i += 2)
                std::exchange(steps[i], nullptr)();
        };
        std::thread other(run, 1);
        run(0);
        other.join();
        AWAIT(threads() <= idle);
    }
}

TEST(lifetimes, last_reference_waits_for_the_listener)
{
    for (bool copies : {false, true}) {
        Pair<Count> pair;
        std::atomic<bool> entered{false}, dropping{false}, left{false};
        OnData<Count> listener([&](DataReader<Count> &reader) {
            if (left)
                return;
            AnyDataReader copy = null;
            if (copies)
                copy = reader;
            entered = true;
            AWAIT(dropping);
            dds_sleepfor(DDS_MSECS(20));
            left = reader.take().length() == 1;
        });
        pair.reader.listener(&listener, StatusMask::data_available());
        pair.writer << Count(1);
        AWAIT(entered);
        dropping = true;
        pair.reader = null;
        CHECK(left);
        AWAIT(pair.writer.publication_matched_status().current_count() == 0);
    }
}

/* take_cdr() and the built-in topics' readers have such a loan while they copy. */
TEST(lifetimes, closing_during_a_loan)
{
    Pair<Count> pair;
    pair.write({Count(1)});
    auto *reader = reinterpret_cast<bora_reader *>(pair.reader.native());
    bora_loan loan;
    CHECK(bora_take_loans(reader, &loan, 1) == 1);
    pair.reader.close();
    bora_return_loans(reader, &loan, 1);
    AWAIT(pair.writer.publication_matched_status().current_count() == 0);
}

TEST(lifetimes, listener_keeps_its_reader)
{
    Pair<Count> pair;
    DataReader<Count> kept = null;
    std::atomic<bool> called{false};
    OnData<Count> listener([&](DataReader<Count> &reader) {
        kept = reader;
        reader.listener(nullptr, StatusMask::none());
        called = true;
    });
    pair.reader.listener(&listener, StatusMask::data_available());
    pair.writer << Count(1);
    AWAIT(called);
    pair.reader = null;
    CHECK(kept.take().length() == 1);
}

TEST(lifetimes, listener_ends_everything)
{
    using Owner = std::unique_ptr<Pair<Count>>;
    const std::function<void(Owner &)> endings[] = {
        [](Owner &) {},
        [](Owner &pair) { pair->reader.close(); },
        [](Owner &pair) { pair->subscriber.close(); },
        [](Owner &pair) { pair->participant.close(); },
        [](Owner &pair) { pair = nullptr, pair = std::make_unique<Pair<Count>>(); },
    };
    struct Inherited : dds::domain::NoOpDomainParticipantListener {
        std::function<void()> function;
        void on_data_available(AnyDataReader &) override
        {
            function();
        }
    } inherited;
    for (const auto &ending : endings) {
        for (int level = 0; level < 3; level++) {
            auto pair = std::make_unique<Pair<Count>>(TopicQos() << Reliability::Reliable());
            std::atomic<bool> ready{false}, done{false};
            pair->write({Count(1)});
            inherited.function = [&] {
                AWAIT(ready);
                pair->writer = null;
                ending(pair);
                pair = nullptr;
                done = true;
            };
            OnData<Count> own([&](DataReader<Count> &) { inherited.function(); });
            if (level == 0)
                pair->reader.listener(&own, StatusMask::data_available());
            else if (level == 1)
                pair->subscriber.listener(&inherited, StatusMask::data_available());
            else
                pair->participant.listener(&inherited, StatusMask::data_available());
            ready = true;
            AWAIT(done && threads() <= idle);
        }
    }
}

TEST(mistakes, listener_throws)
{
    Pair<Count> pair;
    std::atomic<int> calls{0};
    OnData<Count> listener([&](DataReader<Count> &reader) {
        if (!reader.take().length())
            return;
        if (++calls == 1)
            throw std::runtime_error("the arm is jammed");
        throw 7;
    });
    pair.reader.listener(&listener, StatusMask::data_available());
    for (int i = 1; i <= 3; i++) {
        pair.writer << Count(i);
        AWAIT(calls == i);
    }
    pair.reader.close();
}

/* Each of these ends the process with a writer open. cxx.sh checks that the watcher gets the last
 * sample, and sees the participant go long before its lease would end. */

constexpr int last_value = 999;

static DataWriter<Count> watched_writer()
{
    Node<Count> node;
    DataWriter<Count> writer(node.publisher, node.topic, keep_all());
    AWAIT(writer.publication_matched_status().current_count() == 1);
    return writer;
}

TEST(exit, watcher)
{
    Node<Count> node;
    DataReader<Count> reader(node.subscriber, node.topic, keep_all());
    for (;;) {
        for (const auto &sample : reader.take())
            if (sample.data().value() == last_value)
                std::cout << "last" << std::endl;
        dds_sleepfor(DDS_MSECS(1));
    }
}

TEST(exit, on_the_stack)
{
    DataWriter<Count> writer = watched_writer();
    writer << Count(last_value);
    exit(0);
}

/* It is constructed before any participant, and so destroyed after any function for atexit(). */
static struct Global {
    DataWriter<Count> writer = null;
    WaitSet waitset;
    ~Global() // NOLINT(bugprone-exception-escape): that would fail the test
    {
        if (writer != null)
            writer << Count(last_value);
    }
} global;

TEST(exit, in_a_global)
{
    global.writer = watched_writer();
    global.waitset += StatusCondition(global.writer);
}

TEST(exit, in_a_listener)
{
    DataWriter<Count> writer = watched_writer();
    OnData<Count> listener([](DataReader<Count> &) { exit(0); });
    DataReader<Count> reader(Subscriber(writer.publisher().participant()), writer.topic(),
                             keep_all(), &listener, StatusMask::data_available());
    AWAIT(writer.publication_matched_status().current_count() == 2);
    writer << Count(last_value);
    AWAIT(false);
}

TEST(exit, with_a_thread_writing)
{
    DataWriter<Count> writer = watched_writer();
    std::thread([writer]() mutable {
        for (;; dds_sleepfor(DDS_MSECS(1)))
            writer << Count(0);
    }).detach();
    writer << Count(last_value);
}

TEST(exit, after_a_fork)
{
    DataWriter<Count> writer = watched_writer();
    global.writer = writer;
    pid_t child = fork();
    if (!child) {
        THROWS(IllegalOperationError, DomainParticipant(1).close());
        global.writer = writer = null;
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}
