#include "tests/unit/engine/explorer.h"

#include <stdlib.h>
#include <ucontext.h>

#define THREADS 3
#define MAX_STEPS 256

struct thread {
    ucontext_t context;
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

void explorer_await(const bool *flag)
{
    if (!running) /* setting up, or checking */
        return;
    running->awaits = flag;
    swapcontext(&running->context, &scheduler);
}

void explorer_yield(void)
{
    explorer_await(NULL);
}

static void resume(struct thread *thread)
{
    running = thread;
    thread->ended = true;
    thread->awaits = &thread->ended; /* which only a yield replaces */
    swapcontext(&scheduler, &thread->context);
    thread->ended = thread->awaits == &thread->ended;
    running = NULL;
}

static void start(struct thread *thread, void (*body)(void))
{
    thread->ended = true;
    if (!body)
        return;
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = sizeof thread->stack};
    thread->context.uc_link = &scheduler;
    makecontext(&thread->context, body, 0);
    resume(thread); /* up to its first atomic */
}

static void run_path(void)
{
    for (size_t step = 0;; step++) {
        struct thread *runnable[THREADS];
        unsigned count = 0;
        for (struct thread *thread = threads; thread < threads + THREADS; thread++)
            if (!thread->ended && (!thread->awaits || *thread->awaits))
                runnable[count++] = thread;
        if (count == 0)
            return;
        if (step == MAX_STEPS) /* a livelock */
            abort();
        if (step == path_length)
            path[path_length++].taken = 0;
        path[step].choices = count;
        resume(runnable[path[step].taken % count]);
    }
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
        run_path();
        exploration->runs++;
        exploration->violations += !exploration->holds();
    } while (!exploration->violations && next_path());
}
