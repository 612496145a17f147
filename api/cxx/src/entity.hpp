/* The engine, and what all entities have: a lifetime, a listener and QoS.
 *
 * An entity has two counts. The program's references, which include its children's, keep it open.
 * Its storage lasts until a listener's call and a closing thread have done with it too. The copies
 * that listeners make are counted apart from the program's other references, so that the last of
 * those still waits for a listener that is running. */
#pragma once

#include "api/cxx/src/object.hpp"
#include "api/cxx/src/qos.hpp"

#include <bora/bora.h>
#include <bora/cxx/domain.hpp>

namespace bora::cxx
{

/* The last write to the topics of one name, kept only in programs that are built in Cyclone DDS's
 * place. That delivers within a process before a write returns, and its programs rely on it. Bora's
 * write does not wait, so a thread that goes on to read what it has written waits then. All is
 * relaxed, since a thread heeds only its own stores. */
class LastWrite
{
  public:
    void note(bora_writer *writer)
    {
        /* Storing only what differs leaves the cache line shared with other threads that read. */
        if (writer_.load(std::memory_order_relaxed) != writer)
            writer_.store(writer, std::memory_order_relaxed);
        if (pthread_t self = pthread_self(); thread_.load(std::memory_order_relaxed) != self)
            thread_.store(self, std::memory_order_relaxed);
    }

    /* Waits if this thread wrote last, and that is still on its way to `reader`. */
    void await_own(bora_entity *reader);

  private:
    alignas(64) std::atomic<bora_writer *> writer_{nullptr};
    std::atomic<pthread_t> thread_{0};
};

/* Whatever has a handle shares this, since closing the engine frees what handles point to. */
class Engine
{
  public:
    explicit Engine(const bora_engine_options &options);
    Engine(const Engine &) = delete;
    Engine &operator=(const Engine &) = delete;
    ~Engine();

    /* The process's engine, which is opened if need be. It replaces DDS_DOMAIN_DEFAULT in `domain`.
     * With the tree's lock. */
    static std::shared_ptr<Engine> open(uint32_t &domain, const std::string &config);
    /* The same for a waitset, which has no configuration. */
    static std::shared_ptr<Engine> open();
    static bool is_open();

    bora_engine *handle = nullptr;
    /* By topic name, for as long as a topic has that name. Guarded by the tree's lock. */
    std::map<std::string, std::shared_ptr<LastWrite>> last_writes;
};

class EntityCore : public Object
{
  public:
    using Cores = std::vector<std::shared_ptr<EntityCore>>;

    /* `own` are the statuses that it has, and `heard` those of its children. */
    EntityCore(Kinds of_kind, const bora_type *of_type, const Policies &initial, uint32_t own,
               uint32_t heard);

    /* Makes a `Core` from the arguments. `create` is given it and its C listener, and makes the C
     * entity with the tree's lock held. */
    template <class Core, class Create, class... Arguments>
    static Link make(const Listener &listener, Create create, Arguments &&...arguments)
    {
        auto core = std::make_shared<Core>(std::forward<Arguments>(arguments)...);
        Link link = own(core);
        Lock lock(tree_mutex());
        core->add(create(*core, core->store_listener(listener)));
        return link;
    }

    /* The storage of all entities of those kinds, and of this one's children, oldest first. */
    static Cores all(uint32_t kinds);
    Cores children() const;
    /* Null if the C++ API did not make that entity, or has closed it. */
    static std::shared_ptr<EntityCore> find(const void *handle);

    /* Closes it with all that is in it. False if it was closed already. */
    bool close() noexcept;
    void retain();
    /* A new reference, or a null one if the last has gone. A listener gets a borrowed one while the
     * program is dropping its last. */
    Link share();
    void set_listener(const Listener &replacement);
    Listener listener() const;

    void set_qos(const Policies &replacement);
    /* The C form of QoS for this entity, which points into `policies`. */
    virtual NativeQos native_qos(const Policies &policies) const
    {
        return NativeQos(policies, kind);
    }
    /* Throws if the program may not close it now. */
    virtual void check_closable() const
    {
    }

    template <class Handle> Handle *as() const
    {
        return reinterpret_cast<Handle *>(handle);
    }

    std::shared_ptr<Engine> engine;
    bora_entity *handle = nullptr;
    const uint32_t statuses;

    /* These are guarded by the tree's lock. */
    Policies qos;
    std::weak_ptr<Object> status_condition;

    std::atomic<uint32_t> enabled_statuses; /* of that condition; changed with the tree's lock */

  private:
    static Link own(const std::shared_ptr<EntityCore> &core);
    void drop(std::shared_ptr<Object> open) noexcept;
    static void on_status(const bora_status *status, void *context) noexcept;
    static void delete_entities(void *argument); /* owns it, a Cores */
    void add(void *created);
    bora_listener store_listener(const Listener &replacement);
    bora_listener native_listener() const;
    int apply_listener();
    bool silence(Cores &silenced);

    const uint32_t heard_;
    std::weak_ptr<EntityCore> storage_;
    /* `owner_` shares the count of the program's references. Together they are one user of `open_`,
     * and each copy that a listener makes is another. */
    std::weak_ptr<Object> owner_, open_;
    std::shared_ptr<Object> retained_; /* guarded by the tree's lock */
    /* Its release publishes `handle` to on_status(). */
    std::atomic<bool> created_{false};
    /* Whoever sets it closes the entity. */
    std::atomic<bool> closing_{false};
    mutable Mutex listener_mutex_;
    Listener listener_;
    bool dropping_ = false;   /* guarded by that mutex too */
    uint64_t exceptions_ = 0; /* that its listener has thrown; only the dispatcher's */
};

/* An entity that is in another. */
template <class Parent> class ChildCore : public EntityCore
{
  public:
    template <class... Arguments>
    explicit ChildCore(const Parent &in, Arguments &&...arguments)
        : EntityCore(std::forward<Arguments>(arguments)...), parent(in)
    {
        engine = open_core<EntityCore>(parent).engine;
    }

    const Parent parent;
};

constexpr uint32_t writer_statuses = BORA_OFFERED_DEADLINE_MISSED | BORA_OFFERED_INCOMPATIBLE_QOS |
                                     BORA_LIVELINESS_LOST | BORA_PUBLICATION_MATCHED;
constexpr uint32_t reader_statuses = BORA_REQUESTED_DEADLINE_MISSED |
                                     BORA_REQUESTED_INCOMPATIBLE_QOS | BORA_SAMPLE_LOST |
                                     BORA_SAMPLE_REJECTED | BORA_DATA_AVAILABLE |
                                     BORA_LIVELINESS_CHANGED | BORA_SUBSCRIPTION_MATCHED;

/* A publisher or a subscriber. */
class GroupCore : public ChildCore<dds::domain::DomainParticipant>
{
  public:
    using ChildCore::ChildCore;
    Policies endpoint_defaults; /* guarded by the tree's lock */
};

/* A copy of policies that the tree's lock guards. */
template <class Qos> Qos get_qos(const Policies &guarded)
{
    Lock lock(tree_mutex());
    return Qos().policies(guarded);
}

/* Checks QoS that entities of that kind are to get by default, and stores it. */
void set_defaults(Policies &defaults, const Policies &replacement, Kinds kind);

} // namespace bora::cxx
