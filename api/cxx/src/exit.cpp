#include "api/cxx/src/exit.hpp"

#include "api/cxx/src/entity.hpp"

#include <cstdlib>
#include <unistd.h>

namespace bora::cxx
{
namespace
{

/* exit() may be called from a signal handler that interrupted a Bora call or holds a listener's
 * lock, so nothing here is awaited for ever. Closing needs up to twice a writer's linger. */
constexpr int longest_wait_ms = 5000;

/* Sequentially consistent: a call either sees `listeners_stopped`, or is seen in `listeners`. */
std::atomic<bool> listeners_stopped;
std::atomic<int> listeners;
thread_local int listeners_here;

std::atomic<int> background_threads;
std::atomic<bool> exiting;
thread_local bool exits_here;

void await_at_most(const std::atomic<int> &count, int most)
{
    for (int waited = 0; count > most && waited < longest_wait_ms; waited++)
        usleep(1000);
}

void stop_listeners()
{
    listeners_stopped = true;
    if (!is_forked())
        await_at_most(listeners, listeners_here);
}

void close_participants(void *)
{
    exits_here = true;
    for (const auto &participant : EntityCore::all(PARTICIPANTS))
        participant->close();
}

__attribute__((destructor)) void close_at_exit()
{
    if (is_forked())
        return;
    exits_here = true;
    exiting = true;
    try {
        /* Another thread would wait for this listener to return, which it never will. */
        if (ListenerCall::is_running())
            for (const auto &entity : EntityCore::all(PUBLISHERS | SUBSCRIBERS))
                entity->close();
        if (Engine::is_open())
            run_in_background(close_participants, nullptr);
    } catch (...) {
        warn("peers were not told of the exit: %s", current_cause());
    }
    await_background();
}

} // namespace

ListenerCall::ListenerCall()
{
    listeners++;
    listeners_here++;
}

ListenerCall::~ListenerCall()
{
    listeners_here--;
    listeners--;
}

bool ListenerCall::allowed() const
{
    return !listeners_stopped;
}

bool ListenerCall::is_running()
{
    return listeners_here != 0;
}

void stop_listeners_at_exit()
{
    [[maybe_unused]] static const int once = atexit(stop_listeners);
}

void run_in_background(void (*work)(void *), void *argument)
{
    struct Job {
        void (*work)(void *);
        void *argument;
    };
    auto run = [](void *given) -> void * {
        std::unique_ptr<Job> job(static_cast<Job *>(given));
        job->work(job->argument);
        background_threads--;
        return nullptr;
    };
    auto *job = new Job{work, argument};
    background_threads++;
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run, job) == 0) {
        pthread_detach(thread);
        return;
    }
    background_threads--;
    delete job;
    warn("a participant or the engine stays open, since no thread could be started to close it");
}

void await_background()
{
    await_at_most(background_threads, 0);
}

void block_if_exiting()
{
    while (exiting && !exits_here && !ListenerCall::is_running())
        pause();
}

bool is_forked()
{
    static const pid_t first = getpid();
    return getpid() != first;
}

} // namespace bora::cxx
