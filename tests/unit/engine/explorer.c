#include "tests/unit/engine/explorer.h"

#include <limits.h>
#include <stdlib.h>
#include <ucontext.h>

#define THREADS EXPLORER_THREADS
#define MAX_STEPS 1024

struct thread {
    ucontext_t context;
    void (*body)(void);
    bool ended;
    const bool *awaits;
    char stack[32768];
};

static struct thread threads[THREADS];
static struct thread *running;
static ucontext_t scheduler;

/* A depth-first search: at each step, which of the runnable threads went, and how many could. */
static struct {
    unsigned taken, choices;
} path[MAX_STEPS];
static size_t path_length;

/* The run that is under way. */
static struct {
    bool begun;
    size_t step;
    unsigned preemptions_left;
    struct thread *next;
} run;

static bool is_runnable(const struct thread *thread)
{
    return thread && !thread->ended && (!thread->awaits || *thread->awaits);
}

/* The thread to go after `last`, or NULL if none can. */
static struct thread *choose(const struct thread *last)
{
    struct thread *runnable[THREADS];
    unsigned count = 0;
    bool goes_on = is_runnable(last);
    for (struct thread *thread = threads; thread < threads + THREADS; thread++)
        if (is_runnable(thread) && (thread == last || !goes_on || run.preemptions_left))
            runnable[count++] = thread;
    if (count == 0)
        return NULL;
    if (run.step == MAX_STEPS) /* a livelock */
        abort();
    if (run.step == path_length)
        path[path_length++].taken = 0;
    path[run.step].choices = count;
    struct thread *next = runnable[path[run.step++].taken % count];
    run.preemptions_left -= goes_on && next != last;
    return next;
}

void explorer_await(const bool *flag)
{
    if (!running) /* setting up, or checking */
        return;
    running->awaits = flag;
    run.next = run.begun ? choose(running) : NULL;
    if (run.next != running)
        swapcontext(&running->context, &scheduler);
}

void explorer_yield(void)
{
    explorer_await(NULL);
}

static void resume(struct thread *thread)
{
    running = thread;
    swapcontext(&scheduler, &thread->context);
    running = NULL;
}

static void run_body(void)
{
    running->body();
    running->ended = true;
    run.next = run.begun ? choose(running) : NULL;
}

static void start(struct thread *thread, void (*body)(void))
{
    thread->body = body;
    thread->ended = !body;
    if (!body)
        return;
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = sizeof thread->stack};
    thread->context.uc_link = &scheduler;
    makecontext(&thread->context, run_body, 0);
    resume(thread); /* up to its first atomic */
}

static void run_path(unsigned most_preemptions)
{
    run.begun = true;
    run.step = 0;
    run.preemptions_left = most_preemptions ? most_preemptions : UINT_MAX;
    for (run.next = choose(NULL); run.next;)
        resume(run.next);
    run.begun = false;
}

static bool next_path(void)
{
    while (path_length && ++path[path_length - 1].taken == path[path_length - 1].choices)
        path_length--;
    return path_length;
}

void explore(struct exploration *exploration)
{
    path_length = 0;
    do {
        exploration->reset();
        for (int i = 0; i < THREADS; i++)
            start(&threads[i], exploration->threads[i]);
        run_path(exploration->most_preemptions);
        exploration->runs++;
        exploration->violations += !exploration->holds();
    } while (!exploration->violations && next_path());
}
