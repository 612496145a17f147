/* What references hold, and the locks that guard it. */
#pragma once

#include "api/cxx/src/error.hpp"

#include <bora/cxx/reference.hpp>

#include <atomic>
#include <pthread.h>

namespace bora::cxx
{

/* Recursive, and priority-inheriting as the engine's locks are. */
class Mutex
{
    friend class Lock;
    pthread_mutex_t mutex_;

  public:
    Mutex();
    Mutex(const Mutex &) = delete;
    Mutex &operator=(const Mutex &) = delete;
};

class Lock
{
    Mutex &held_;

  public:
    explicit Lock(Mutex &mutex) : held_(mutex)
    {
        pthread_mutex_lock(&held_.mutex_);
    }
    Lock(const Lock &) = delete;
    Lock &operator=(const Lock &) = delete;
    ~Lock()
    {
        pthread_mutex_unlock(&held_.mutex_);
    }
};

/* Guards which objects exist, and their settings. It comes before any other lock. A listener may
 * need it, so its holder never waits for a listener, and therefore never drops what may be an
 * entity's last reference. */
Mutex &tree_mutex();

class Object
{
  public:
    explicit Object(Kinds of_kind, const bora_type *of_type = nullptr)
        : kind(of_kind), type(of_type)
    {
    }
    Object(const Object &) = delete;
    Object &operator=(const Object &) = delete;
    virtual ~Object() = default;

    const Kinds kind;
    const bora_type *const type; /* that of the C++ class of its samples, if it has any */
    /* Relaxed: a call that misses it is refused by the C API. */
    std::atomic<bool> closed{false};
};

/* The reference's object, which must be a `Core`. This throws only if the reference is null. */
template <class Core> Core &core_of(const Reference &reference)
{
    if (__builtin_expect(reference.is_nil(), 0))
        reference.check_not_null();
    return static_cast<Core &>(*reference.link().object);
}

/* The same, but it also throws if the object has been closed. */
template <class Core> Core &open_core(const Reference &reference)
{
    Core &core = core_of<Core>(reference);
    if (__builtin_expect(core.closed.load(std::memory_order_relaxed), 0))
        throw_closed("the entity has been closed");
    return core;
}

} // namespace bora::cxx
