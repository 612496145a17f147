#include "api/cxx/src/entity.hpp"

#include "api/cxx/src/cyclone_config.hpp"
#include "api/cxx/src/exit.hpp"

#include <bora/cxx/cyclone.hpp>
#include <bora/discovery.h>

#include <algorithm>
#include <unistd.h>

namespace bora::cxx
{
namespace
{

/* Never destroyed, since a program's static entities may go at any time. */
struct Tree {
    Mutex mutex;
    std::weak_ptr<Engine> engine;
    std::map<const void *, std::weak_ptr<EntityCore>> entities; /* by handle */
};

Tree &tree()
{
    static Tree &only = *new Tree;
    return only;
}

/* Lets the exit find out without a lock whether there is anything to close. */
std::atomic<int> open_engines;

void close_engine(void *engine)
{
    if (bora_engine_close(static_cast<bora_engine *>(engine)) == -EDEADLK)
        run_in_background(close_engine, engine);
}

/* The entity whose status it is. */
const void *subject_of(const bora_status &status)
{
    if (status.kind == BORA_DATA_ON_READERS)
        return status.subscriber;
    if (status.reader)
        return status.reader;
    return status.writer ? static_cast<const void *>(status.writer) : status.topic;
}

int delete_native(const EntityCore &core)
{
    switch (core.kind) {
    case PARTICIPANTS:
        return bora_participant_delete(core.as<bora_participant>());
    case PUBLISHERS:
        return bora_publisher_delete(core.as<bora_publisher>());
    case SUBSCRIBERS:
        return bora_subscriber_delete(core.as<bora_subscriber>());
    case WRITERS:
        return bora_writer_delete(core.as<bora_writer>());
    case READERS:
        return bora_reader_delete(core.as<bora_reader>());
    default:
        return bora_topic_delete(core.as<bora_topic>());
    }
}

/* True also if the writer has too many readers to tell. */
bool is_matched(bora_writer *writer, bora_entity *reader)
{
    std::array<bora_guid, 64> guids;
    int count = bora_matched(BORA_ENTITY(writer), guids.data(), guids.size());
    return count > static_cast<int>(guids.size()) ||
           std::any_of(guids.begin(), guids.begin() + std::max(count, 0), [&](bora_guid guid) {
               return bora_instance_of_guid(guid) == bora_instance_of_entity(reader);
           });
}

void refuse_if_forked()
{
    if (is_forked())
        throw dds::core::IllegalOperationError(
            "a child of fork() cannot use DDS if its parent has");
}

} // namespace

void LastWrite::await_own(bora_entity *reader)
{
    constexpr bora_duration longest_wait = BORA_MS(100);
    if (thread_.load(std::memory_order_relaxed) != pthread_self())
        return;
    bora_writer *writer = writer_.load(std::memory_order_relaxed);
    if (bora_writer_wait_sent(writer, BORA_NO_WAIT) == -ETIMEDOUT) {
        if (!is_matched(writer, reader))
            return;
        bora_writer_wait_sent(writer, longest_wait);
    }
    pthread_t self = pthread_self(); /* another thread may have written meanwhile */
    thread_.compare_exchange_strong(self, 0, std::memory_order_relaxed);
}

Mutex::Mutex() : mutex_()
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&mutex_, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

Mutex &tree_mutex()
{
    return tree().mutex;
}

Engine::Engine(const bora_engine_options &options)
{
    refuse_if_forked();
    if (bora_engine_open(&options, &handle) < 0)
        throw dds::core::Error(bora_last_error());
    open_engines++;
}

Engine::~Engine()
{
    if (!is_forked())
        close_engine(handle);
    open_engines--;
}

std::shared_ptr<Engine> Engine::open(uint32_t &domain, const std::string &config)
{
    std::shared_ptr<Engine> engine = tree().engine.lock();
    Settings settings = read_cyclone_config(domain, config, engine != nullptr);
    domain = settings.domain;
    if (!engine)
        tree().engine = engine = std::make_shared<Engine>(settings.options);
    return engine;
}

std::shared_ptr<Engine> Engine::open()
{
    uint32_t domain = DDS_DOMAIN_DEFAULT;
    std::shared_ptr<Engine> engine = tree().engine.lock();
    return engine ? engine : open(domain, {});
}

bool Engine::is_open()
{
    return open_engines != 0;
}

EntityCore::EntityCore(Kinds of_kind, const bora_type *of_type, const Policies &initial,
                       uint32_t own, uint32_t heard)
    : Object(of_kind, of_type), statuses(own), qos(initial),
      enabled_statuses(static_cast<uint32_t>(dds::core::status::StatusMask::all().to_ulong())),
      heard_(own | heard)
{
    refuse_if_forked();
}

Link EntityCore::own(const std::shared_ptr<EntityCore> &core)
{
    core->storage_ = core;
    /* Weak pointers keep the deleters in being, so each has to let go of what it holds itself. */
    std::shared_ptr<Object> open(core.get(), [storage = core](Object *) mutable {
        storage->close();
        storage.reset();
    });
    core->open_ = open;
    std::shared_ptr<Object> counted(core.get(), [open](Object *object) mutable {
        static_cast<EntityCore *>(object)->drop(std::move(open));
    });
    core->owner_ = counted;
    return {std::move(counted)};
}

/* The program may destroy its listener next. So if that is running and has a copy, this waits for
 * it, and only a copy that it has kept leaves the entity open. */
void EntityCore::drop(std::shared_ptr<Object> open) noexcept
{
    if (!handle || is_forked())
        return;
    std::shared_ptr<EntityCore> storage = storage_.lock();
    auto set_dropping = [this](bool dropping) {
        Lock lock(listener_mutex_);
        dropping_ = dropping;
    };
    set_dropping(true);
    if (open.use_count() > 1 && !closed)
        apply_listener();
    open.reset();
    set_dropping(false);
}

Link EntityCore::share()
{
    if (!ListenerCall::is_running()) {
        std::shared_ptr<Object> counted = owner_.lock();
        return {counted ? std::move(counted) : open_.lock()};
    }
    Lock lock(listener_mutex_);
    return dropping_ ? Link{storage_.lock(), true} : Link{open_.lock()};
}

void EntityCore::add(void *created)
{
    handle = static_cast<bora_entity *>(created);
    created_.store(true, std::memory_order_release);
    tree().entities[handle] = storage_;
}

std::shared_ptr<EntityCore> EntityCore::find(const void *handle)
{
    Lock lock(tree_mutex());
    auto found = tree().entities.find(handle);
    return found == tree().entities.end() ? nullptr : found->second.lock();
}

EntityCore::Cores EntityCore::all(uint32_t kinds)
{
    Cores chosen, others;
    Lock lock(tree_mutex());
    for (const auto &entry : tree().entities)
        if (auto core = entry.second.lock())
            (core->kind & kinds ? chosen : others).push_back(std::move(core));
    return chosen;
}

EntityCore::Cores EntityCore::children() const
{
    Cores cores;
    Lock lock(tree_mutex());
    std::vector<bora_entity *> handles(tree().entities.size());
    int count;
    while ((count = bora_get_children(handle, {}, handles.data(), handles.size())) >
           static_cast<int>(handles.size()))
        handles.resize(count);
    for (int i = 0; i < count; i++)
        if (auto core = find(handles[i]))
            cores.push_back(std::move(core));
    return cores;
}

/* Stops the listeners of it and of all that is in it, and adds those that this thread is to delete.
 * A listener that is running can use its entity until it returns. */
bool EntityCore::silence(Cores &silenced)
{
    bool first = !closing_.exchange(true);
    if (!closed)
        bora_set_listener(handle, nullptr);
    if (!first)
        return false;
    silenced.push_back(storage_.lock());
    Cores inside;
    {
        Lock lock(tree_mutex()); /* no child is created between these two */
        closed = true;
        if (kind & (PARTICIPANTS | PUBLISHERS | SUBSCRIBERS))
            inside = children();
    }
    for (const auto &child : inside)
        child->silence(silenced);
    return true;
}

/* One call deletes the first with all the others, so that its writers linger at the same time. A
 * listener may not delete a participant, and nobody a reader whose samples are on loan, as they are
 * during some takes. Another thread then does it. */
void EntityCore::delete_entities(void *argument)
{
    std::unique_ptr<Cores> cores(static_cast<Cores *>(argument));
    int result = delete_native(*cores->front());
    if (result == -EDEADLK && ListenerCall::is_running())
        return run_in_background(delete_entities, cores.release());
    if (result == -EBUSY && cores->front()->kind != TOPICS)
        return run_in_background(
            [](void *again) {
                usleep(10000);
                delete_entities(again);
            },
            cores.release());
    for (const auto &core : *cores) {
        std::shared_ptr<Object> retained;
        Lock lock(tree_mutex());
        tree().entities.erase(core->handle);
        retained = std::move(core->retained_);
    }
}

bool EntityCore::close() noexcept
{
    if (!handle || is_forked())
        return false;
    auto cores = std::make_unique<Cores>();
    if (!silence(*cores))
        return false;
    delete_entities(cores.release());
    return true;
}

void EntityCore::retain()
{
    Lock lock(tree_mutex());
    if (!closed && !retained_)
        retained_ = share().object;
}

bora_listener EntityCore::native_listener() const
{
    Listener current = listener();
    uint32_t wanted = current.object ? current.mask.to_ulong() & heard_ : 0;
    return wanted ? bora_listener{wanted, on_status, const_cast<EntityCore *>(this)}
                  : bora_listener{};
}

bora_listener EntityCore::store_listener(const Listener &replacement)
{
    if (replacement.object)
        stop_listeners_at_exit();
    Lock lock(listener_mutex_);
    listener_ = replacement;
    return native_listener();
}

/* Gives the C API the stored listener's mask, which waits for a call that is running. No lock can
 * be held for that, so if another thread has stored a listener meanwhile, this repeats. */
int EntityCore::apply_listener()
{
    for (bora_listener applied = native_listener();;) {
        int result = bora_set_listener(handle, &applied);
        bora_listener wanted = native_listener();
        if (result < 0 || wanted.statuses == applied.statuses)
            return result;
        applied = wanted;
    }
}

void EntityCore::set_listener(const Listener &replacement)
{
    store_listener(replacement);
    check(apply_listener());
}

Listener EntityCore::listener() const
{
    Lock lock(listener_mutex_);
    return listener_;
}

void EntityCore::on_status(const bora_status *status, void *context) noexcept
{
    ListenerCall call;
    /* The listener may close its entity, and drop the last reference to it. */
    std::shared_ptr<EntityCore> self = static_cast<EntityCore *>(context)->storage_.lock();
    bool is_own =
        self->kind & (TOPICS | WRITERS | READERS) && self->created_.load(std::memory_order_acquire);
    std::shared_ptr<EntityCore> subject = is_own ? self : find(subject_of(*status));
    Listener current = self->listener();
    if (!call.allowed() || !subject || subject->closing_ || !current.object ||
        !(current.mask.to_ulong() & status->kind))
        return;
    try {
        current.notify(current.object, {std::move(subject), true}, *status);
    } catch (...) {
        uint64_t count = ++self->exceptions_;
        if (!(count & (count - 1)))
            warn("a listener for %s threw an exception (%llu so far): %s",
                 bora_status_name(status->kind), static_cast<unsigned long long>(count),
                 current_cause());
    }
}

void EntityCore::set_qos(const Policies &replacement)
{
    Lock lock(tree_mutex());
    NativeQos native = native_qos(replacement);
    if (!(replacement.get<policy::IgnoreLocal>() == qos.get<policy::IgnoreLocal>()))
        throw dds::core::ImmutablePolicyError("IgnoreLocal cannot change");
    check_qos(bora_set_qos(handle, &native.qos));
    qos = replacement;
}

void set_defaults(Policies &defaults, const Policies &replacement, Kinds kind)
{
    NativeQos checked(replacement, kind);
    Lock lock(tree_mutex());
    defaults = replacement;
}

Reference::Reference(const Reference &other)
{
    if (other.link_.borrowed)
        link_ = static_cast<EntityCore &>(*other.link_.object).share();
    if (!link_.object)
        link_ = other.link_;
}

Reference::Reference(Reference &&other) noexcept
{
    if (other.link_.borrowed)
        link_ = Reference(other).link_;
    else
        link_.object = std::move(other.link_.object);
}

Reference &Reference::operator=(const Reference &other)
{
    return *this = Reference(other);
}

/* The old object goes last, since closing it waits for a listener that may look at this. */
Reference &Reference::operator=(Reference &&other) noexcept
{
    Reference moved(std::move(other));
    std::swap(link_, moved.link_);
    return *this;
}

Reference::~Reference() = default;

void Reference::check_not_null() const
{
    if (is_nil())
        throw dds::core::NullReferenceError("the reference is null");
}

bool Reference::is(uint32_t kinds, const bora_type *type) const
{
    return !is_nil() && link_.object->kind & kinds && (!type || link_.object->type == type);
}

Link Reference::as(uint32_t kinds, const bora_type *type) const
{
    if (is_nil() || is(kinds, type))
        return Reference(*this).link_;
    if (!is(kinds))
        throw dds::core::IllegalOperationError("the reference is to another kind of object");
    throw dds::core::IllegalOperationError(std::string("the entity's type is ") +
                                           link_.object->type->name + ", not " + type->name);
}

} // namespace bora::cxx

namespace dds::core
{

using namespace bora::cxx;

void Entity::enable()
{
    int result = bora_enable(native());
    if (result == -ENOTCONN)
        throw PreconditionNotMetError(bora_last_error());
    check_qos(result);
}

status::StatusMask Entity::status_changes() const
{
    auto &core = open_core<EntityCore>(*this);
    return status::StatusMask(check(bora_status_changes(core.handle)) & core.statuses);
}

InstanceHandle Entity::instance_handle() const
{
    return bora_instance_of_entity(native());
}

void Entity::close()
{
    auto &core = open_core<EntityCore>(*this);
    core.check_closable();
    core.close();
}

void Entity::retain()
{
    open_core<EntityCore>(*this).retain();
}

bora_entity *Entity::native() const
{
    return open_core<EntityCore>(*this).handle;
}

bora_status Entity::take_status(bora_status_kind kind) const
{
    bora_status taken;
    check(bora_get_status(native(), kind, &taken));
    return taken;
}

void Entity::set_listener(const Listener &listener)
{
    /* Destructors remove listeners, and should not have to ask whether the entity is open. */
    if (listener.object || !core_of<EntityCore>(*this).closed)
        open_core<EntityCore>(*this).set_listener(listener);
}

void *Entity::get_listener() const
{
    return open_core<EntityCore>(*this).listener().object;
}

} // namespace dds::core
