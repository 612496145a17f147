/* Conditions and waitsets. A waitset keeps its conditions, and each keeps its entity open. Closing
 * an entity detaches its conditions. */
#pragma once

#include <bora/cxx/reference.hpp>

#include <functional>

namespace dds::core::cond
{

class BORA_API Condition : public bora::cxx::Reference
{
    BORA_CXX_REFERENCE(Condition, Reference)

    /* The function takes a Condition, or nothing. */
    template <class Function> void handler(Function function)
    {
        if constexpr (std::is_invocable_v<Function &, Condition &>)
            set_handler(std::move(function));
        else
            set_handler([function](Condition &) mutable { function(); });
    }
    void reset_handler()
    {
        set_handler(nullptr);
    }
    /* Runs the handler, if the condition holds. */
    void dispatch();
    bool trigger_value() const;

    /* Cyclone DDS's own: detaches it from every waitset. */
    void close();

  private:
    void set_handler(std::function<void(Condition &)> function);
};

class BORA_API GuardCondition : public Condition
{
    BORA_CXX_REFERENCE(GuardCondition, Condition)

    GuardCondition();
    GuardCondition(const Condition &any) : Condition(any.as(bora::cxx::GUARD_CONDITIONS))
    {
    }
    template <class Function,
              class = std::enable_if_t<std::is_invocable_v<Function &, Condition &> ||
                                       std::is_invocable_v<Function &>>>
    GuardCondition(Function function) : GuardCondition()
    {
        handler(std::move(function));
    }

    using Condition::trigger_value;
    /* Never waits, so a signal handler may call it. */
    void trigger_value(bool value);
};

/* An entity has one, however often it is constructed. */
class BORA_API StatusCondition : public Condition
{
    BORA_CXX_REFERENCE(StatusCondition, Condition)

    StatusCondition(const Entity &of);
    StatusCondition(const Condition &any) : Condition(any.as(bora::cxx::STATUS_CONDITIONS))
    {
    }
    template <class Function>
    StatusCondition(const Entity &of, Function function) : StatusCondition(of)
    {
        handler(std::move(function));
    }

    void enabled_statuses(const status::StatusMask &mask) const;
    status::StatusMask enabled_statuses() const;
    const Entity &entity() const;
};

class BORA_API WaitSet : public bora::cxx::Reference
{
    BORA_CXX_REFERENCE(WaitSet, Reference)

    /* A vector that leaves its memory to the thread's next wait, which then need not allocate. */
    class BORA_API ConditionSeq : public std::vector<Condition>
    {
      public:
        using vector::vector;
        ConditionSeq() = default;
        ConditionSeq(std::vector<Condition> other) : vector(std::move(other))
        {
        }
        ConditionSeq(const ConditionSeq &) = default;
        ConditionSeq(ConditionSeq &&) = default;
        ConditionSeq &operator=(const ConditionSeq &) = default;
        ConditionSeq &operator=(ConditionSeq &&other) noexcept
        {
            swap(other);
            other.clear();
            return *this;
        }
        ~ConditionSeq();
    };

    WaitSet();

    /* These give the conditions that hold, or throw TimeoutError. As in Cyclone DDS, they also run
     * those conditions' handlers. */
    ConditionSeq wait(const Duration &timeout = Duration::infinite());
    std::vector<Condition> &wait(std::vector<Condition> &triggered,
                                 const Duration &timeout = Duration::infinite());
    void dispatch(const Duration &timeout = Duration::infinite())
    {
        wait(timeout);
    }

    WaitSet &attach_condition(const Condition &condition);
    /* False if it was not attached. */
    bool detach_condition(const Condition &condition);
    WaitSet &operator+=(const Condition &condition)
    {
        return attach_condition(condition);
    }
    WaitSet &operator-=(const Condition &condition)
    {
        detach_condition(condition);
        return *this;
    }
    ConditionSeq conditions() const;
    std::vector<Condition> &conditions(std::vector<Condition> &copy) const
    {
        return copy = conditions();
    }
};

} // namespace dds::core::cond
