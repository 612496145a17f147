/* After warm-up, a million paced writes cause no system call, allocation or page fault in write,
 * take or a spinning worker. `real-time-test N` has N readers: every second one across memif, whose
 * worker this thread runs, and the others in the writer's engine. */
#include "api/dcps/entity.h"
#include "tests/support/probe.h"
#include "tests/unit/pmd/sandbox.h"

#include <fcntl.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_READERS 8
#define WRITES 1000000
#define WARM_UP_WRITES 100000
#define PERIOD 2000
#define FORBIDDEN_CALL 3 /* an exit status */

/* Bits of an entry in /proc/self/pagemap. A page that is being moved counts as swapped. */
#define PAGE_MAPPED (3ull << 62)
#define PAGE_OF_FILE (1ull << 61)
#define PAGE_EXCLUSIVE (1ull << 56)

static bora_engine *near, *far;
static bora_writer *writer;
static bora_reader *readers[MAX_READERS];
static int reader_count;
static int64_t newest[MAX_READERS];
static const char *misdeed = ""; /* done on purpose, to show that the checks bite */

static int maps_fd, pagemap_fd;

static _Thread_local long allocations;

#define WRAP(name, parameters, arguments) \
    void *__real_##name parameters;       \
    void *__wrap_##name parameters;       \
    void *__wrap_##name parameters        \
    {                                     \
        allocations++;                    \
        return __real_##name arguments;   \
    }
// NOLINTBEGIN(bugprone-macro-parentheses)
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-macro-parentheses)

/* Prints with no system call but write(). */
#define SAY(...)                                                        \
    do {                                                                \
        char line_[200];                                                \
        int length_ = snprintf(line_, sizeof line_, __VA_ARGS__);       \
        CHECK(write(STDERR_FILENO, line_, (size_t)length_) == length_); \
    } while (0)

static void on_forbidden_call(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)context;
    SAY("system call %d on the data path\n", info->si_syscall); // NOLINT: the process ends here
    _exit(FORBIDDEN_CALL);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW(value)                                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* Leaves this thread what the test itself needs, and waking control for a discovery packet. */
static void forbid_system_calls(void)
{
    struct sock_filter program[] = {
        LOAD(nr),
        ALLOW(SYS_getrusage),
        ALLOW(SYS_exit_group),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pread64, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        LOAD(args),
        ALLOW(STDERR_FILENO),
        ALLOW(maps_fd),
        ALLOW(pagemap_fd),
        ALLOW(near->runtime.control.mailbox.wake_fd),
        ALLOW(far->runtime.control.mailbox.wake_fd),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){BORA_LENGTH(program), program}) == 0);
}

/* One thread's allocations and page faults while it is watched. */
struct watch {
    struct bora_task task;
    long allocations, faults;
    _Atomic int toggles;
};

static void toggle_watch(struct bora_task *task, uint32_t orders, struct bora_context *context)
{
    (void)orders;
    (void)context;
    struct watch *watch = BORA_CONTAINER(task, struct watch, task);
    if (watch->toggles == 0)
        forbid_system_calls();
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    watch->allocations = allocations - watch->allocations;
    watch->faults = usage.ru_minflt + usage.ru_majflt - watch->faults;
    watch->toggles++;
}

static void toggle_on_worker(struct watch *watch)
{
    int before = watch->toggles;
    bora_mailbox_post(&near->runtime.workers[0]->home.mailbox, &watch->task, 1);
    while (watch->toggles == before) {
    }
}

/* What mlockall() would do for a real control loop, without its need for privilege. */
static int touch_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        for (size_t at = 0; segment->p_type == PT_LOAD && at < segment->p_filesz; at += 1024)
            (void)*(volatile char *)(object->dlpi_addr + segment->p_vaddr + at); // NOLINT
    return 0;
}

static long count_touches_in(uintptr_t start, uintptr_t end)
{
    static uint64_t entries[4096];
    size_t page = (size_t)getpagesize();
    long touches = 0;
    for (size_t at = start / page, count; at < end / page; at += count) {
        count = bora_min(end / page - at, BORA_LENGTH(entries));
        CHECK(pread(pagemap_fd, entries, count * sizeof *entries, (off_t)(at * sizeof *entries)) >
              0);
        for (size_t i = 0; i < count; i++)
            touches += !!(entries[i] & PAGE_MAPPED) +
                       ((entries[i] & (PAGE_OF_FILE | PAGE_EXCLUSIVE)) == PAGE_EXCLUSIVE);
    }
    return touches;
}

/* Rises when a page is first read, and when a private one is first written. The kernel also causes
 * faults by moving pages that are in use, and those leave this as it was. */
static long count_touches(void)
{
    static char maps[1 << 18];
    size_t size = 0;
    for (ssize_t got; (got = pread(maps_fd, maps + size, sizeof maps - 1 - size, (off_t)size)) > 0;)
        size += (size_t)got;
    CHECK(size > 0 && size < sizeof maps - 1);
    maps[size] = '\0';
    long touches = 0;
    for (char *line = maps; *line; line = strchr(line, '\n') + 1) {
        uintptr_t start = strtoul(line, &line, 16), end = strtoul(line + 1, &line, 16);
        touches += line[1] == 'r' && start <= INTPTR_MAX ? count_touches_in(start, end) : 0;
    }
    return touches;
}

static void step_and_take(void)
{
    bora_engine_step(far, 0);
    demo_msg_SensorData sample;
    for (int i = 0; i < reader_count; i++) {
        if (demo_msg_SensorData_take(readers[i], &sample, NULL, 1) == 1) {
            CHECK(sample.header.frame_id > newest[i]);
            newest[i] = sample.header.frame_id;
        }
    }
}

/* Returns once every reader has the last frame. */
static void write_frames(int64_t first, int64_t last)
{
    for (int64_t frame = first; frame <= last; frame++) {
        int64_t due = bora_engine_now(near) + PERIOD;
        MUST(demo_msg_SensorData_write(writer, &(demo_msg_SensorData){.header.frame_id = frame}));
        do
            step_and_take();
        while (bora_engine_now(near) < due);
    }
    for (int i = 0; i < reader_count; i++)
        while (newest[i] != last)
            step_and_take();
}

static bora_participant *participant; /* of the side that was opened last */

static bora_topic *open_side(bora_engine **engine, const char *port, bora_worker_options worker)
{
    MUST(bora_engine_open(
        &(bora_engine_options){.port = port, .workers = {worker}, .log_level = BORA_LOG_OFF},
        engine));
    MUST(bora_participant_create(*engine, 0, NULL, &participant));
    return make_topic(participant, "t", &demo_msg_SensorData_type);
}

static void set_up(void)
{
    bora_topic *topics[] = {open_side(&near, "memif:link,role=server,ip=192.0.2.1/24",
                                      (bora_worker_options){.mode = BORA_WORKER_PINNED,
                                                            .cpu = (unsigned)sched_getcpu()}),
                            open_side(&far, "memif:link,role=client,ip=192.0.2.2/24",
                                      (bora_worker_options){.mode = BORA_WORKER_CALLER})};
    writer = make_writer(topics[0], (bora_qos){.max_samples = 1});
    for (int i = 0; i < reader_count; i++)
        readers[i] = make_reader(topics[(i + 1) % 2], (bora_qos){.reliability = BORA_RELIABLE});
    while (readers_of(writer) < (uint32_t)reader_count ||
           bora_participant_peers(participant, NULL, 0) == 0)
        bora_engine_step(far, 0);
}

static void misbehave(void)
{
    static volatile char untouched[1 << 20];
    if (strcmp(misdeed, "call") == 0)
        sched_yield();
    if (strcmp(misdeed, "fault") == 0)
        untouched[sizeof untouched / 2] = 1;
    if (strcmp(misdeed, "read") == 0)
        (void)untouched[sizeof untouched / 2];
    if (strcmp(misdeed, "allocate") == 0)
        CHECK(check_context = calloc(1, 1));
}

static _Noreturn void run_watched(void)
{
    static struct watch worker = {.task.run = toggle_watch}, application;
    alarm(200);
    sigaction(SIGSYS,
              &(struct sigaction){.sa_sigaction = on_forbidden_call, .sa_flags = SA_SIGINFO}, NULL);
    /* Merging pages into huge ones, or dropping them, would change the count of touches. Locking
     * takes privilege, and is only needed when memory is short. */
    CHECK(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    maps_fd = open("/proc/self/maps", O_RDONLY);
    pagemap_fd = open("/proc/self/pagemap", O_RDONLY);
    set_up();
    mlockall(MCL_CURRENT | MCL_ONFAULT);
    dl_iterate_phdr(touch_segments, NULL);
    bora_touch_stack();
    write_frames(1, WARM_UP_WRITES);

    count_touches(); /* which touches its own buffers */
    long touches = count_touches();
    toggle_on_worker(&worker);
    toggle_watch(&application.task, 0, NULL);
    misbehave();
    write_frames(WARM_UP_WRITES + 1, WARM_UP_WRITES + (*misdeed ? 1 : WRITES));
    toggle_watch(&application.task, 0, NULL);
    toggle_on_worker(&worker);

    touches = count_touches() - touches;
    SAY("allocations and page faults: application %ld and %ld, worker %ld and %ld; %ld first "
        "touches\n",
        application.allocations, application.faults, worker.allocations, worker.faults, touches);
    bool faulted = (application.faults || worker.faults) && touches > 0;
    _exit(application.allocations || worker.allocations || faulted ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* In a child, since a thread that may make no system call cannot clean up. */
static bool is_clean(void)
{
    pid_t child = fork();
    if (child == 0)
        run_watched();
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) == EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    sandbox_prepare();
    sandbox_enter();
    alarm(0);
    if (strcmp(argv[1], "misdeeds") == 0) {
        static const char *const misdeeds[] = {"call", "fault", "read", "allocate"};
        for (size_t i = 0; i < BORA_LENGTH(misdeeds); i++) {
            misdeed = misdeeds[i];
            CHECK(!is_clean(), "%s went unnoticed", misdeed);
        }
    } else {
        reader_count = (int)bora_min(strtoul(argv[1], NULL, 10), MAX_READERS);
        CHECK(is_clean());
    }
    sandbox_leave();
    return EXIT_SUCCESS;
}
