#include "tests/types/cxx/registry.h"

#include <cstdlib>
#include <cstring>
#include <new>

template <class T> static bora_test_class entry();

#include "registry.inc"

template <class T> static bora_test_class entry()
{
    return {&bora::cxx::Type<T>::descriptor(), []() -> void * { return new T; },
            [](void *sample) { delete static_cast<T *>(sample); }};
}

const bora_test_class *bora_test_find_class(const char *name)
{
    for (const bora_test_class &found : classes) {
        if (std::strcmp(found.type->name, name) == 0)
            return &found;
    }
    return nullptr;
}

size_t bora_test_new_count, bora_test_failing_new;

void *operator new(size_t bytes)
{
    void *memory = ++bora_test_new_count == bora_test_failing_new ? nullptr : std::malloc(bytes);
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

void operator delete(void *memory) noexcept
{
    std::free(memory);
}

void operator delete(void *memory, size_t) noexcept
{
    std::free(memory);
}
