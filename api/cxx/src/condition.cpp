/* Conditions, queries and waitsets. The C API's belong to an engine, so a guard or a waitset gets
 * its own only when it is needed. Making one therefore does not open the engine before a
 * participant can configure it. */
#include "api/cxx/src/exit.hpp"
#include "api/cxx/src/sub.hpp"

#include <algorithm>

using namespace bora::cxx;
using dds::core::cond::Condition;
using dds::core::status::StatusMask;
using dds::sub::status::DataState;

namespace
{

class WaitSetCore;

class ConditionCore : public Object
{
  public:
    using Handler = std::function<void(Condition &)>;
    using Object::Object;

    virtual bool holds() = 0;
    /* Its C form, with no entity if it can never hold. With the tree's lock. */
    virtual bora_condition native(const std::shared_ptr<Engine> &engine) = 0;
    /* The entity that it is about, or null. */
    virtual const EntityCore *entity() const
    {
        return nullptr;
    }

    bool is_closed() const
    {
        return entity() && entity()->closed;
    }

    void set_handler(Handler function)
    {
        auto replacement = function ? std::make_shared<Handler>(std::move(function)) : nullptr;
        Lock lock(handler_mutex_);
        handler_.swap(replacement);
        has_handler_.store(handler_ != nullptr, std::memory_order_relaxed);
    }

    /* A handler may replace itself. */
    void run_handler(Condition &self)
    {
        if (!has_handler_.load(std::memory_order_relaxed))
            return;
        std::shared_ptr<Handler> handler;
        {
            Lock lock(handler_mutex_);
            handler = handler_;
        }
        if (handler)
            (*handler)(self);
    }

    std::vector<WaitSetCore *> waitsets; /* guarded by the tree's lock */

  private:
    Mutex handler_mutex_;
    std::shared_ptr<Handler> handler_;
    std::atomic<bool> has_handler_{false}; /* saves a wait the mutex */
};

class GuardCore : public ConditionCore
{
  public:
    GuardCore() : ConditionCore(GUARD_CONDITIONS)
    {
    }
    ~GuardCore() override
    {
        if (!is_forked())
            bora_guard_delete(guard_);
    }

    bool holds() override
    {
        return value_;
    }

    bora_condition native(const std::shared_ptr<Engine> &engine) override
    {
        if (!guard_) {
            bora_guard *created;
            check(bora_guard_create(engine->handle, &created));
            engine_ = engine;
            guard_ = created;
            pass_on();
        }
        return {BORA_ENTITY(guard_.load()), 0, 0, this};
    }

    void set(bool value)
    {
        value_ = value;
        pass_on();
    }

  private:
    /* Takes no lock, so it repeats if another thread's value has overtaken this one's. */
    void pass_on()
    {
        bora_guard *guard = guard_;
        for (bool value = value_; guard; value = !value) {
            bora_guard_set(guard, value);
            if (value_ == value)
                return;
        }
    }

    std::shared_ptr<Engine> engine_;
    /* Sequentially consistent: set() sees the new guard, or native() sees the new value. */
    std::atomic<bora_guard *> guard_{nullptr};
    std::atomic<bool> value_{false};
};

class StatusCore : public ConditionCore
{
  public:
    explicit StatusCore(const dds::core::Entity &entity)
        : ConditionCore(STATUS_CONDITIONS), of(entity)
    {
    }

    const EntityCore *entity() const override
    {
        return &core_of<EntityCore>(of);
    }

    bool holds() override
    {
        return (of.status_changes().to_ulong() & entity()->enabled_statuses) != 0;
    }

    bora_condition native(const std::shared_ptr<Engine> &) override
    {
        uint32_t statuses = entity()->enabled_statuses & entity()->statuses;
        return {statuses ? of.native() : nullptr, statuses, 0, this};
    }

    const dds::core::Entity of;
};

/* A query, a read condition or a query condition. */
class QueryCore : public ConditionCore
{
  public:
    QueryCore(Kinds of_kind, const dds::sub::AnyDataReader &of, dds::topic::Filter initial,
              const DataState &wanted)
        : ConditionCore(of_kind), reader(of), state(wanted), filter(std::move(initial))
    {
        reader.native();
        if (kind != QUERIES)
            compile(filter);
    }
    ~QueryCore() override
    {
        if (!is_forked())
            bora_query_condition_delete(query_);
    }

    const EntityCore *entity() const override
    {
        return &core_of<EntityCore>(reader);
    }
    bool holds() override
    {
        core_of<ReaderCore>(reader).await_own_write();
        return check(bora_query_condition_holds(query())) != 0;
    }
    bora_condition native(const std::shared_ptr<Engine> &) override
    {
        return {BORA_ENTITY(query()), 0, 0, this};
    }

    bora_query_condition *query()
    {
        if (!compiled_.load(std::memory_order_acquire)) {
            Lock lock(tree_mutex());
            compile(filter);
        }
        return query_;
    }

    /* A condition may be in a waitset, and so cannot put off compiling as a query does. */
    void replace(const dds::topic::Filter &replacement)
    {
        Lock lock(tree_mutex());
        if (kind == QUERIES)
            compiled_.store(false, std::memory_order_relaxed);
        else
            compile(replacement);
        filter = replacement;
    }

    const dds::sub::AnyDataReader reader;
    const DataState state;
    dds::topic::Filter filter;

  private:
    void compile(const dds::topic::Filter &source)
    {
        NativeFilter native(source);
        check(query_ ? bora_query_condition_set_expression(query_, native.filter.expression,
                                                           native.filter.parameters)
                     : bora_query_condition_create(open_core<ReaderCore>(reader).as<bora_reader>(),
                                                   to_states(state), &native.filter, &query_));
        compiled_.store(true, std::memory_order_release);
    }

    bora_query_condition *query_ = nullptr;
    std::atomic<bool> compiled_{false}; /* its release publishes `query_` to query() */
};

class WaitSetCore : public Object
{
  public:
    WaitSetCore() : Object(WAITSETS)
    {
    }
    ~WaitSetCore() override
    {
        if (is_forked())
            return;
        Lock lock(tree_mutex());
        for (const auto &entry : attached_)
            forget(core_of<ConditionCore>(entry.second.condition));
        bora_waitset_delete(waitset_);
    }

    void attach(const Condition &condition)
    {
        auto &core = core_of<ConditionCore>(condition);
        if (core.is_closed())
            throw_closed("the condition's entity has been closed");
        Lock tree(tree_mutex());
        if (core.entity())
            start();
        Lock lock(mutex_);
        auto [entry, added] = attached_.try_emplace(&core, Attached{condition, {}});
        try {
            renew(core);
            if (added)
                core.waitsets.push_back(this);
        } catch (...) {
            if (added)
                attached_.erase(entry);
            throw;
        }
    }

    bool detach(const Condition &condition)
    {
        auto &core = core_of<ConditionCore>(condition);
        decltype(attached_)::node_type removed; /* outlasts the locks */
        Lock tree(tree_mutex());
        Lock lock(mutex_);
        if (!(removed = attached_.extract(&core)))
            return false;
        forget(core);
        if (removed.mapped().native.entity)
            bora_waitset_detach(waitset_, &removed.mapped().native);
        return true;
    }

    /* Attaches the condition's present C form in place of its last. With the tree's lock. */
    void renew(ConditionCore &core)
    {
        if (!waitset_ || core.is_closed())
            return;
        bora_condition &last = attached_.at(&core).native, next = core.native(engine_);
        if (next.entity == last.entity && next.statuses == last.statuses)
            return;
        if (next.entity)
            check(bora_waitset_attach(waitset_, &next));
        if (last.entity)
            bora_waitset_detach(waitset_, &last);
        last = next;
    }

    /* Those whose entities have been closed are detached. */
    std::vector<Condition> conditions()
    {
        std::vector<Condition> open, gone;
        {
            Lock lock(mutex_);
            for (const auto &entry : attached_)
                (core_of<ConditionCore>(entry.second.condition).is_closed() ? gone : open)
                    .push_back(entry.second.condition);
        }
        for (const Condition &condition : gone)
            detach(condition);
        return open;
    }

    void wait(std::vector<Condition> &triggered, bora_duration timeout)
    {
        if (!waitset_) {
            Lock lock(tree_mutex());
            start();
        }
        bool timed = timeout > 0 && timeout != BORA_FOREVER;
        int64_t began = timed ? bora_engine_now(engine_->handle) : 0;
        for (bora_duration left = timeout; !collect(triggered, left);)
            if (timed && (left = timeout - (bora_engine_now(engine_->handle) - began)) <= 0)
                left = BORA_NO_WAIT;
    }

  private:
    struct Attached {
        Condition condition;
        bora_condition native;
    };

    /* With the tree's lock. */
    void start()
    {
        if (waitset_)
            return;
        engine_ = Engine::open();
        bora_waitset *created;
        check(bora_waitset_create(engine_->handle, nullptr, &created));
        waitset_ = created;
        for (const auto &entry : attached_)
            renew(core_of<ConditionCore>(entry.second.condition));
    }

    void forget(ConditionCore &core)
    {
        core.waitsets.erase(std::remove(core.waitsets.begin(), core.waitsets.end(), this),
                            core.waitsets.end());
    }

    /* False if what ended the wait has been closed or detached. */
    bool collect(std::vector<Condition> &triggered, bora_duration timeout)
    {
        std::array<bora_condition, 64> few;
        std::vector<bora_condition> many;
        bora_condition *holding = few.data();
        int count = bora_waitset_wait(waitset_, holding, few.size(), timeout);
        for (size_t room = few.size(); count == static_cast<int>(room);) {
            many.resize(room *= 4);
            count = bora_waitset_wait(waitset_, holding = many.data(), room, BORA_NO_WAIT);
            count = count == -ETIMEDOUT ? 0 : count;
        }
        if (count == -EIDRM) {
            conditions();
            return false;
        }
        check(count);
        Lock lock(mutex_);
        for (int i = 0; i < count; i++)
            if (auto found = attached_.find(holding[i].context); found != attached_.end())
                triggered.push_back(found->second.condition);
        return !triggered.empty();
    }

    std::shared_ptr<Engine> engine_;
    std::atomic<bora_waitset *> waitset_{nullptr}; /* publishes `engine_` to wait() */
    /* Changing `attached_` needs this and the tree's lock, so a wait need take only this. */
    Mutex mutex_;
    std::map<const void *, Attached> attached_; /* by the condition's object */
};

template <class Core, class... Arguments> Link make(Arguments &&...arguments)
{
    return {std::make_shared<Core>(std::forward<Arguments>(arguments)...)};
}

Link status_condition_of(const dds::core::Entity &entity)
{
    auto &core = open_core<EntityCore>(entity);
    Lock lock(tree_mutex());
    Link link{core.status_condition.lock()};
    if (!link.object)
        core.status_condition = (link = make<StatusCore>(entity)).object;
    return link;
}

/* The memory of a ConditionSeq that this thread has done with. */
thread_local bool spare_is_destroyed;
thread_local struct Spare {
    std::vector<Condition> memory;
    ~Spare()
    {
        spare_is_destroyed = true;
    }
} spare;

} // namespace

bora_query_condition *bora::cxx::native_query(const dds::sub::Query &query,
                                              const ReaderCore &reader)
{
    auto &core = core_of<QueryCore>(query);
    if (core.entity() != &reader)
        throw dds::core::PreconditionNotMetError("the query is for another reader");
    return core.query();
}

namespace dds::core::cond
{

void Condition::set_handler(std::function<void(Condition &)> function)
{
    core_of<ConditionCore>(*this).set_handler(std::move(function));
}

void Condition::dispatch()
{
    if (trigger_value())
        core_of<ConditionCore>(*this).run_handler(*this);
}

bool Condition::trigger_value() const
{
    return core_of<ConditionCore>(*this).holds();
}

void Condition::close()
{
    auto &core = core_of<ConditionCore>(*this);
    Lock lock(tree_mutex());
    while (!core.waitsets.empty())
        core.waitsets.back()->detach(*this);
}

GuardCondition::GuardCondition() : Condition(make<GuardCore>())
{
}

void GuardCondition::trigger_value(bool value)
{
    core_of<GuardCore>(*this).set(value);
}

StatusCondition::StatusCondition(const Entity &of) : Condition(status_condition_of(of))
{
}

void StatusCondition::enabled_statuses(const StatusMask &mask) const
{
    auto &core = core_of<StatusCore>(*this);
    Lock lock(tree_mutex());
    open_core<EntityCore>(core.of).enabled_statuses = static_cast<uint32_t>(mask.to_ulong());
    for (WaitSetCore *waitset : core.waitsets)
        waitset->renew(core);
}

StatusMask StatusCondition::enabled_statuses() const
{
    return StatusMask(open_core<EntityCore>(entity()).enabled_statuses);
}

const Entity &StatusCondition::entity() const
{
    return core_of<StatusCore>(*this).of;
}

WaitSet::ConditionSeq::~ConditionSeq()
{
    clear();
    if (capacity() && !spare_is_destroyed && capacity() > spare.memory.capacity())
        swap(spare.memory);
}

WaitSet::WaitSet() : Reference(make<WaitSetCore>())
{
}

WaitSet::ConditionSeq WaitSet::wait(const Duration &timeout)
{
    ConditionSeq triggered;
    if (!spare_is_destroyed)
        triggered.swap(spare.memory);
    wait(triggered, timeout);
    return triggered;
}

std::vector<Condition> &WaitSet::wait(std::vector<Condition> &triggered, const Duration &timeout)
{
    triggered.clear();
    core_of<WaitSetCore>(*this).wait(triggered, to_timeout(timeout));
    for (Condition &condition : triggered)
        core_of<ConditionCore>(condition).run_handler(condition);
    return triggered;
}

WaitSet &WaitSet::attach_condition(const Condition &condition)
{
    core_of<WaitSetCore>(*this).attach(condition);
    return *this;
}

bool WaitSet::detach_condition(const Condition &condition)
{
    return core_of<WaitSetCore>(*this).detach(condition);
}

WaitSet::ConditionSeq WaitSet::conditions() const
{
    return core_of<WaitSetCore>(*this).conditions();
}

} // namespace dds::core::cond

namespace dds::sub
{

Query::Query(const AnyDataReader &reader, const std::string &text, const core::StringSeq &values)
    : Reference(make<QueryCore>(QUERIES, reader, topic::Filter(text, values), DataState()))
{
}

const std::string &Query::expression() const
{
    return core_of<QueryCore>(*this).filter.expression();
}

void Query::expression(const std::string &text)
{
    core_of<QueryCore>(*this).replace({text, parameter_list()});
}

const core::StringSeq &Query::parameter_list() const
{
    return core_of<QueryCore>(*this).filter.parameter_list();
}

void Query::parameter_list(const core::StringSeq &values)
{
    core_of<QueryCore>(*this).replace({expression(), values});
}

const AnyDataReader &Query::data_reader() const
{
    return core_of<QueryCore>(*this).reader;
}

cond::ReadCondition::ReadCondition(const AnyDataReader &reader, const DataState &state)
    : Condition(make<QueryCore>(READ_CONDITIONS, reader, topic::Filter(""), state))
{
}

DataState cond::ReadCondition::state_filter() const
{
    return core_of<QueryCore>(*this).state;
}

cond::QueryCondition::QueryCondition(const AnyDataReader &reader, const std::string &text,
                                     const core::StringSeq &values, const DataState &state)
    : ReadCondition(make<QueryCore>(QUERY_CONDITIONS, reader, topic::Filter(text, values), state))
{
}

} // namespace dds::sub
