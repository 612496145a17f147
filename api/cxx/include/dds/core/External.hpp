/* An @external member: a shared pointer that can be locked. Copies share one value, but a copy of a
 * locked one has its own, and a locked one cannot be assigned to. */
#pragma once

#include <memory>

#include <dds/core/Exception.hpp>

namespace dds::core
{

template <class T> class external
{
  public:
    external() = default;

    /* Owns `value`, which came from `new`. */
    external(T *value, bool locked = false) : value_(value), locked_(locked)
    {
    }

    external(std::shared_ptr<T> value) : value_(std::move(value))
    {
    }

    external(const external &other) : value_(other.for_copy())
    {
    }

    external(external &&other) noexcept : value_(std::move(other.value_))
    {
    }

    external &operator=(external other)
    {
        if (locked_)
            throw InvalidDataError("a locked external cannot be assigned to");
        value_.swap(other.value_);
        return *this;
    }

    T &operator*()
    {
        return *checked();
    }

    const T &operator*() const
    {
        return *checked();
    }

    T *operator->()
    {
        return get();
    }

    const T *operator->() const
    {
        return get();
    }

    T *get()
    {
        return value_.get();
    }

    const T *get() const
    {
        return value_.get();
    }

    std::shared_ptr<T> get_shared_ptr()
    {
        return value_;
    }

    operator bool() const
    {
        return value_ != nullptr;
    }

    /* These two compare addresses. */
    bool operator==(const external &other) const
    {
        return value_ == other.value_;
    }

    bool operator!=(const external &other) const
    {
        return value_ != other.value_;
    }

    bool is_locked() const
    {
        return locked_;
    }

    void lock()
    {
        checked();
        locked_ = true;
    }

    /* The rest are for generated code. */

    bool _has_value_of(const external &other) const
    {
        return value_ && other.value_ ? *value_ == *other.value_ : value_ == other.value_;
    }

    /* Gives it a value to decode into, which no copy of an earlier sample has. */
    void _unshare()
    {
        if (value_.use_count() != 1 || !value_)
            value_ = std::make_shared<T>();
    }

    void _reset()
    {
        value_.reset();
        locked_ = false;
    }

  private:
    T *checked() const
    {
        if (!value_)
            throw NullReferenceError("the external has no value");
        return value_.get();
    }

    std::shared_ptr<T> for_copy() const
    {
        return locked_ && value_ ? std::make_shared<T>(*value_) : value_;
    }

    std::shared_ptr<T> value_;
    bool locked_ = false;
};

} // namespace dds::core
