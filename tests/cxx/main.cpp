/* Usage: cxx-tests GROUP [TEST] */
#include "harness.hpp"

#include <unistd.h>

namespace
{

constexpr unsigned seconds_per_test = 100;

struct Test {
    std::string group, name;
    void (*run)();
};

std::vector<Test> &tests()
{
    static std::vector<Test> all;
    return all;
}

thread_local uint64_t allocated;

} // namespace

void *operator new(size_t size)
{
    allocated++;
    if (void *memory = malloc(size))
        return memory;
    throw std::bad_alloc();
}

__attribute__((noinline)) void operator delete(void *memory) noexcept
{
    free(memory);
}

void operator delete(void *memory, size_t) noexcept
{
    operator delete(memory);
}

uint64_t allocations()
{
    return allocated;
}

void fail(const char *file, int line, const char *what)
{
    std::cerr << file << ':' << line << ": failed: " << what << std::endl;
    abort();
}

bool add_test(const char *group, const char *name, void (*run)())
{
    tests().push_back({group, name, run});
    return true;
}

int main(int argc, char **argv)
{
    int ran = 0;
    for (const Test &test : tests()) {
        if (argc < 2 || test.group != argv[1] || (argc > 2 && test.name != argv[2]))
            continue;
        std::cout << "running " << test.name << std::endl;
        alarm(seconds_per_test);
        test.run();
        ran++;
    }
    return ran ? 0 : 2;
}
