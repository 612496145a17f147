#include "tests/host/holdings.h"

#include "pmd/os/time.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

int64_t clock_now(void)
{
    return (int64_t)bora_now().ns;
}

void rest(int64_t duration)
{
    struct timespec time = bora_timespec((uint64_t)duration);
    nanosleep(&time, NULL);
}

struct side open_side(bora_worker_mode mode)
{
    struct side side;
    MUST(bora_engine_open(&(bora_engine_options){.config = "", .workers = {{.mode = mode}}},
                          &side.engine));
    MUST(bora_participant_create(side.engine, 0, NULL, &side.participant));
    return side;
}

uint64_t counter_of(struct side side, const char *name)
{
    uint64_t value;
    MUST(bora_engine_counter(side.engine, name, &value));
    return value;
}

static struct shared_memory scan(const void *address, bool *read_only)
{
    struct shared_memory found = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    for (char line[512], rights[5]; fgets(line, sizeof line, maps);) {
        char *start, *end;
        if (!strstr(line, "/memfd:bora") ||
            sscanf(line, "%p-%p %4s", (void **)&start, (void **)&end, rights) != 3)
            continue;
        found.mappings++;
        found.writable += rights[1] == 'w' ? (size_t)(end - start) : 0;
        *read_only |=
            rights[1] != 'w' && (const char *)address >= start && (const char *)address < end;
    }
    fclose(maps);
    return found;
}

struct shared_memory shared_memory(void)
{
    return scan(NULL, &(bool){false});
}

bool is_shared_read_only(const void *address)
{
    bool found = false;
    scan(address, &found);
    return found;
}

unsigned open_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    unsigned count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

size_t resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    size_t pages = 0;
    CHECK(file && fscanf(file, "%*u %zu", &pages) == 1);
    fclose(file);
    return pages * (size_t)getpagesize();
}
