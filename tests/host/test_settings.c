#include "api/dcps/settings/settings.h"
#include "tests/support/check.h"
#include "tests/unit/pmd/sandbox.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

TestSuite(settings, .init = sandbox_enter, .fini = sandbox_leave);

static struct bora_settings settings;

static void save(const char *text, size_t size)
{
    FILE *file = fopen("robot.ini", "w");
    cr_assert(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
    setenv("BORA_CONFIG", "robot.ini", 1);
}

static int load(const char *text, bora_engine_options options)
{
    save(text, strlen(text));
    return bora_read_settings(&options, &settings);
}

Test(settings, a_file_means_the_same_however_it_is_saved)
{
    static const char *const files[] = {
        "port = shm+udp:eth0\npeers = 192.0.2.7, 192.0.2.8\nlog = info\nlock_memory = yes\n",
        "\xef\xbb\xbf# Robot\r\n[Bora]\r\nPort=shm+udp:eth0 \r\n\r\npeers: 192.0.2.7 192.0.2.8\r\n"
        "LOG = Info\r\nlock_memory = TRUE",
        "; Robot\rport = \"shm+udp:eth0\" # fast\r  peers = 192.0.2.7 ; arm\r\tpeers = "
        "'192.0.2.8'\r"
        "  log\t=\tinfo\rworkers =\rlock_memory = 1\r",
    };
    for (size_t i = 0; i < BORA_LENGTH(files); i++) {
        MUST(load(files[i], (bora_engine_options){0}));
        const struct bora_runtime_config *config = &settings.config;
        cr_expect_str_eq(settings.options.port, "shm+udp:eth0");
        cr_expect(config->static_peer_count == 2 && config->static_peers[1] == 0xc0000208 &&
                      config->participant_indices == 32 && config->verbosity == BORA_INFO &&
                      config->worker_count == 1 && settings.options.lock_memory,
                  "file %zu", i);
    }
}

Test(settings, a_line_holds_the_longest_list_of_peers_and_a_long_spec)
{
    char peers[4096] = "", spec[2048] = "shm", text[8192];
    for (unsigned i = 0; i < 64; i++)
        sprintf(peers + strlen(peers), "%s2001:0db8:1111:2222:3333:4444:5555:%04x%%enp0s31f6",
                i ? ", " : "", i + 1);
    for (unsigned i = 0; i < 7; i++)
        sprintf(spec + strlen(spec), "+memif:/run/%080u,role=server,ip=192.0.2.%u/24", i, i + 1);
    snprintf(text, sizeof text,
             "peers: %s ; all\r\nport = \"%s\" # long\nmulticast_ttl = 9\nwake_ahead = 10", peers,
             spec);
    MUST(load(text, (bora_engine_options){0}));
    cr_assert_str_eq(settings.options.peers, peers);
    cr_assert_str_eq(settings.options.port, spec);
    cr_assert(settings.config.static_peer_count == 64 && settings.options.multicast_ttl == 9);
    cr_assert_eq(settings.config.wake_ahead, 10);
}

Test(settings, an_option_beats_a_variable_and_a_variable_the_file)
{
    setenv("BORA_WORKERS", "3", 1);
    setenv("BORA_LOG", "info", 1);
    setenv("BORA_LOCK_MEMORY", "no", 1);
    setenv("BORA_PORT", "", 1);
    setenv("BORA_WORKER_CPU", "1", 1);
    MUST(load("port=shm\nworkers=2\nlog=warning\nlock_memory=yes\nmax_sample_size=4096\n"
              "worker_priorities=7\n",
              (bora_engine_options){.log_level = BORA_LOG_OFF, .workers[1].priority = 9}));
    const struct bora_runtime_config *config = &settings.config;
    cr_assert(!strcmp(settings.options.port, "shm") && !settings.options.lock_memory);
    cr_assert(config->worker_count == 3 && config->verbosity == BORA_SILENT &&
              config->max_sample_size == 4096);
    cr_assert(config->workers[1].priority == 9 && config->workers[2].priority == 7);
    ASSERT_CONTAINS(settings.sources.warning,
                    "BORA_WORKER_CPU is ignored; the nearest is BORA_WORKER_CPUS");
    MUST(load("port=shm", (bora_engine_options){.config = ""}));
    cr_assert_str_eq(settings.options.port, "shm+udp:lo");
}

Test(settings, a_default_setting_gives_way_to_every_other)
{
    const char *defaults[] = {"port",       "udp:lo", "multicast", "none", "log", "off",
                              "domain_tag", "left",   "workers",   "4",    NULL};
    setenv("BORA_MULTICAST", "all", 1);
    MUST(load("port=shm", (bora_engine_options){.worker_count = 2, .default_settings = defaults}));
    cr_assert_str_eq(settings.options.port, "shm");
    cr_assert(settings.options.multicast == BORA_ALLOW_ALL_MULTICAST &&
              settings.config.worker_count == 2 && settings.config.verbosity == BORA_SILENT);
    cr_assert_str_eq(settings.config.domain_tag, "left");

    defaults[5] = "loud";
    cr_assert_eq(load("", (bora_engine_options){.default_settings = defaults}), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "log is 'loud'");
    defaults[0] = "prot";
    cr_assert_eq(load("", (bora_engine_options){.default_settings = defaults}), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "unknown key");
}

Test(settings, a_mistake_names_the_file_the_line_and_the_remedy)
{
    static const char *const cases[][2] = {
        {"\n\nprot = shm", "robot.ini:3: unknown key 'prot'; the nearest is 'port'"},
        {"BORA_PEERS=192.0.2.1", "robot.ini:1: unknown key 'BORA_PEERS'; the nearest is 'peers'"},
        {"control-cpu = 0", "the nearest is 'control_cpu'"},
        {"l\033g = off", "'l\\x1bg'"},
        {"log = off\r\nlog = info", "robot.ini:2: log was given on line 1 already"},
        {"#\nlog = %s%n\nx = 1", "robot.ini:2: log is '%s%n': use off, warning or info"},
        {"port = shm+upd:lo", "robot.ini:1: port is 'shm+upd:lo': unknown kind of port 'upd'"},
        {"peers = 192.0.2.1\npeers = arm", "robot.ini:2: peers is 'arm': peer 'arm' is not"},
        {"workers = 1.5", "robot.ini:1: workers is '1.5': use a number from 1 to 16"},
        {"workers = 4294967297", "from 1 to 16"},
        {"worker_cpus = 2-3", "a CPU's number, auto or any"},
        {"worker_priorities = 100", "from 1 to 99"},
        {"max_sample_size = 1001", "a multiple of 4"},
        {"lock_memory = maybe", "yes or no"},
        {"log = off\nlock_memory\nx = 1", "robot.ini:2: expected KEY = VALUE"},
        {"[camera]\nport = shm", "robot.ini:2: port is in the section [camera]"},
        {"workers = 1\nworker_priorities = 5, 6", "robot.ini:2: worker 1 has a mode, CPU or"},
        {"\nworker_cpus = 1023", "robot.ini:2: CPU 1023, for worker 0, is outside the affinity"},
        {"dispatcher_cpu = 1023", "robot.ini:1: CPU 1023, for the dispatcher"},
        {"topic_workers = rt/cmd", "robot.ini:1: topic_workers is 'rt/cmd': expected TOPIC:WORKER"},
        {"workers = 2\ntopic_workers = a:1, b:2", "robot.ini:2: a topic is given worker 2, but"},
    };
    for (size_t i = 0; i < BORA_LENGTH(cases); i++)
        cr_expect(load(cases[i][0], (bora_engine_options){0}) == -EINVAL &&
                      strstr(bora_last_error(), cases[i][1]),
                  "%s gave: %s", cases[i][0], bora_last_error());

    /* The file is not blamed for a value that it did not decide. */
    load("control_cpu = 1022", (bora_engine_options){.pin_control = true, .control_cpu = 1023});
    cr_expect_eq(strstr(bora_last_error(), "CPU 1023, for control"), bora_last_error());
    setenv("BORA_CONTROL_CPU", "1021", 1);
    load("control_cpu = 1022", (bora_engine_options){0});
    ASSERT_CONTAINS(bora_last_error(), "BORA_CONTROL_CPU: CPU 1021");
    unsetenv("BORA_CONTROL_CPU");

    char text[11000];
    snprintf(text, sizeof text, "# %05000d\nworkers = %05000d\n", 0, 1);
    cr_assert_eq(load(text, (bora_engine_options){0}), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "robot.ini:2: workers is over 4095 bytes");
    save("\xff\xfel\0o\0g\0", 8);
    cr_assert_eq(bora_read_settings(&(bora_engine_options){0}, &settings), -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "save it as UTF-8");
    cr_assert_eq(load("", (bora_engine_options){.config = "absent.ini"}), -ENOENT);
    ASSERT_CONTAINS(bora_last_error(), "absent.ini");
    cr_assert_eq(load("", (bora_engine_options){.config = "."}), -EISDIR);
    cr_assert_eq(load("", (bora_engine_options){.config = "/dev/zero"}), -EFBIG);
}

Test(settings, a_topic_is_at_home_where_the_first_matching_name_says)
{
    MUST(load("workers = 3\ntopic_workers = rt/cmd:1 a::b:1\ntopic_workers = rt/log:0, rt/*:2",
              (bora_engine_options){0}));
    static const char *const topics[] = {"other", "rt/cmd", "rt/cmd2", "rt/log", "a::b"};
    for (unsigned i = 0; i < BORA_LENGTH(topics); i++)
        cr_expect_eq(bora_find_topic_worker(settings.options.topic_workers, 3, topics[i]),
                     (int)i % 3);
}

/* Confines this thread to that many CPUs, and says which. */
static void confine(unsigned count, unsigned *cpus)
{
    cpu_set_t allowed, kept = {0};
    cr_assert_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    cr_assert_geq(CPU_COUNT(&allowed), (int)count, "this test needs %u CPUs", count);
    for (unsigned cpu = 0; count > 0; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            CPU_SET(cpu, &kept);
            cpus[--count] = cpu;
        }
    }
    cr_assert_eq(sched_setaffinity(0, sizeof kept, &kept), 0);
}

/* `text` may use the two CPUs, as %1$u and %2$u. With no cause, it must be accepted. */
static void expect_plan(const char *text, const unsigned *cpus, const char *cause)
{
    char file[200];
    snprintf(file, sizeof file, text, cpus[0], cpus[1]);
    int result = load(file, (bora_engine_options){0});
    cr_expect(cause ? result == -EINVAL && strstr(bora_last_error(), cause) : result == 0,
              "%s gave %d: %s", file, result, bora_last_error());
}

Test(settings, a_plan_that_would_starve_a_thread_is_refused)
{
    unsigned cpus[2];
    confine(2, cpus);
    expect_plan("worker_cpus = %1$u\nworker_priorities = 80", cpus, NULL);
    expect_plan("worker_cpus = %1$u, %2$u", cpus, NULL);
    expect_plan("worker_cpus = %1$u, %2$u\nworker_priorities = 80, 0", cpus, NULL);
    expect_plan("worker_cpus = %1$u, %2$u\nworker_priorities = 80\ncontrol_priority = 80", cpus,
                "robot.ini:2: control would starve: worker 1 spins on CPU");
    expect_plan("worker_cpus = %1$u, %2$u\nworker_priorities = 80\ncontrol_priority = 81", cpus,
                "the dispatcher would starve");
    expect_plan("worker_cpus = %1$u\ndispatcher_priority = 50", cpus,
                "control would starve: the dispatcher can keep CPU");
    expect_plan("worker_cpus = %1$u\ndispatcher_priority = 50\ncontrol_priority = 60", cpus, NULL);
    expect_plan("worker_cpus = %1$u\ncontrol_cpu = %1$u", cpus, "already has a spinning worker");
}

TestSuite(privileged, .init = sandbox_enter, .fini = sandbox_leave);

static void expect_thread(const char *name, unsigned cpu, int priority)
{
    glob_t tasks;
    cr_assert_eq(glob("/proc/self/task/*/comm", 0, NULL, &tasks), 0);
    pid_t thread = 0;
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char own[32] = "";
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (file && fscanf(file, "%31s", own) == 1 && !strcmp(own, name))
            thread = (pid_t)strtol(tasks.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&tasks);
    cpu_set_t cpus;
    struct sched_param own;
    cr_assert(thread && !sched_getaffinity(thread, sizeof cpus, &cpus) &&
              !sched_getparam(thread, &own));
    cr_expect(CPU_COUNT(&cpus) == 1 && CPU_ISSET(cpu, &cpus) && own.sched_priority == priority &&
                  sched_getscheduler(thread) == SCHED_FIFO,
              "%s", name);
}

Test(privileged, threads_run_where_and_how_they_were_asked_to)
{
    unsigned cpus[2];
    confine(2, cpus);
    expect_plan("worker_cpus = %1$u, any\nworker_priorities = 10, 11\ncontrol_cpu = %2$u\n"
                "control_priority = 13\ndispatcher_cpu = %2$u\ndispatcher_priority = 12",
                cpus, NULL);
    bora_engine *engine;
    MUST(bora_engine_open(NULL, &engine));
    expect_thread("bora-worker-0", cpus[0], 10);
    expect_thread("bora-worker-1", cpus[1], 11);
    expect_thread("bora-control", cpus[1], 13);
    expect_thread("bora-dispatch", cpus[1], 12);
    MUST(bora_engine_close(engine));
    cr_assert_eq(sched_getscheduler(0), SCHED_OTHER);

    /* A control loop that opens the engine after placing itself would share its CPU with control.
     */
    confine(1, cpus);
    cr_assert_eq(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){20}), 0);
    int result = load("", (bora_engine_options){.workers[0].mode = BORA_WORKER_CALLER});
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    cr_assert_eq(result, -EINVAL);
    ASSERT_CONTAINS(bora_last_error(), "control would starve: the thread that steps worker 0");
}

static void drop_privilege(int resource)
{
    cr_assert_eq(setrlimit(resource, &(struct rlimit){0, 0}), 0);
    cr_assert_eq(seteuid(65534), 0);
}

Test(privileged, a_priority_that_is_not_allowed_names_the_limit)
{
    bora_engine *engine;
    drop_privilege(RLIMIT_RTPRIO);
    int result = bora_engine_open(&(bora_engine_options){.workers[0].priority = 5}, &engine);
    cr_assert(seteuid(0) == 0 && result == -EPERM && !engine);
    ASSERT_CONTAINS(bora_last_error(),
                    "bora-worker-0 may not have SCHED_FIFO priority 5: raise 'ulimit -r'");
}

#ifndef __SANITIZE_ADDRESS__ /* which makes mlockall() do nothing */
Test(privileged, locked_memory_is_all_resident_or_the_limit_is_named)
{
    bora_engine *engines[2];
    bora_engine_options options = {.lock_memory = true};
    drop_privilege(RLIMIT_MEMLOCK);
    int result = bora_engine_open(&options, &engines[0]);
    cr_assert(seteuid(0) == 0 && result < 0 && !engines[0]);
    ASSERT_CONTAINS(bora_last_error(), "ulimit -l");

    /* Even rings that are mapped later. */
    MUST(bora_engine_open(&options, &engines[0]));
    MUST(bora_engine_open(NULL, &engines[1]));
    sandbox_run("until awk '/^[0-9a-f]+-/ { ring = /memfd:bora/ } ring && /^Size/ { size = $2 }"
                "ring && /^Rss/ { whole += $2 == size } END { exit whole != 4 }' /proc/%d/smaps;"
                "do sleep 0.01; done",
                getpid());
    MUST(bora_engine_close(engines[0]));
    MUST(bora_engine_close(engines[1]));
}
#endif
