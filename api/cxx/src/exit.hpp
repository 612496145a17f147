/* The end of the process. Listeners stop early, before the objects that they use are destroyed.
 * Participants that are still open close last, after the program's destructors, which may write. */
#pragma once

namespace bora::cxx
{

/* Marks a listener's call. Only the dispatcher makes one. */
class ListenerCall
{
  public:
    ListenerCall();
    ListenerCall(const ListenerCall &) = delete;
    ListenerCall &operator=(const ListenerCall &) = delete;
    ~ListenerCall();

    /* False once the process is exiting. */
    bool allowed() const;
    /* Whether this thread is in one. */
    static bool is_running();
};

/* Has listeners stop at exit, before the static objects that exist by now are destroyed. Only the
 * first call counts. */
void stop_listeners_at_exit();

/* Runs `work` on a new thread, for what a listener may not do itself. The exit waits for it. */
void run_in_background(void (*work)(void *argument), void *argument);

/* Waits, for a bounded time, until such work has ended. */
void await_background();

/* Never returns if another thread is closing participants at exit. */
void block_if_exiting();

/* Whether this is a child that fork() made after the first call, which has no engine threads. */
bool is_forked();

} // namespace bora::cxx
