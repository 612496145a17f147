/* Durations and times. A part that is out of range throws Error, and arithmetic on an infinite
 * duration or an invalid time throws IllegalOperationError. */
#pragma once

#include <bora/cxx/value.hpp>

namespace bora::cxx
{

/* What a duration and a time have in common. */
class BORA_API Seconds
{
  public:
    int64_t sec() const
    {
        return sec_;
    }
    uint32_t nanosec() const
    {
        return nanosec_;
    }
    void nanosec(uint32_t count);
    int64_t to_millisecs() const;
    int64_t to_microsecs() const;
    double to_secs() const;

  protected:
    /* The nanoseconds of an infinite duration or an invalid time, and the former's seconds. */
    static constexpr uint32_t special = 0x7fffffff;

    Seconds() = default;
    Seconds(int64_t seconds, uint32_t nanoseconds) : sec_(seconds)
    {
        nanosec(nanoseconds);
    }
    int order(const Seconds &other) const;
    void check_finite() const;
    void add(const Seconds &other, int sign);

    int64_t sec_ = 0;
    uint32_t nanosec_ = 0;
};

} // namespace bora::cxx

namespace dds::core
{

class BORA_API Duration : public bora::cxx::Seconds, bora::cxx::Ordered<Duration>
{
  public:
    Duration() = default;
    explicit Duration(int64_t seconds, uint32_t nanoseconds = 0);

    static Duration zero()
    {
        return {};
    }
    static Duration infinite()
    {
        return Duration(special, special);
    }
    static Duration from_microsecs(int64_t microseconds);
    static Duration from_millisecs(int64_t milliseconds);
    static Duration from_secs(double seconds);

    using Seconds::sec;
    void sec(int64_t count);
    int compare(const Duration &other) const
    {
        return order(other);
    }

    Duration &operator+=(const Duration &other);
    Duration &operator-=(const Duration &other);
    Duration &operator*=(uint64_t factor);
    Duration &operator/=(uint64_t divisor);
    friend Duration operator+(Duration one, const Duration &other)
    {
        return one += other;
    }
    friend Duration operator-(Duration one, const Duration &other)
    {
        return one -= other;
    }
    friend Duration operator*(Duration span, uint64_t factor)
    {
        return span *= factor;
    }
    friend Duration operator*(uint64_t factor, Duration span)
    {
        return span *= factor;
    }
    friend Duration operator/(Duration span, uint64_t divisor)
    {
        return span /= divisor;
    }
};

/* Since 1970, by the wall clock. */
class BORA_API Time : public bora::cxx::Seconds, bora::cxx::Ordered<Time>
{
  public:
    Time() = default;
    explicit Time(int64_t seconds, uint32_t nanoseconds = 0) : Seconds(seconds, nanoseconds)
    {
    }

    static Time invalid()
    {
        return Time(-1, special);
    }
    static Time from_microsecs(int64_t microseconds);
    static Time from_millisecs(int64_t milliseconds);
    static Time from_secs(double seconds);

    using Seconds::sec;
    void sec(int64_t count)
    {
        sec_ = count;
    }
    int compare(const Time &other) const
    {
        return order(other);
    }

    Time &operator+=(const Duration &span);
    Time &operator-=(const Duration &span);
    friend Time operator+(Time from, const Duration &span)
    {
        return from += span;
    }
    friend Time operator+(const Duration &span, Time from)
    {
        return from += span;
    }
    friend Time operator-(Time from, const Duration &span)
    {
        return from -= span;
    }
};

} // namespace dds::core
