#include "api/cxx/src/qos.hpp"

#include <bora/cxx/cyclone.hpp>
#include <bora/writer.h>

#include <cerrno>
#include <cmath>
#include <ctime>

using dds::core::Duration;
using dds::core::Error;
using dds::core::Time;

namespace
{

constexpr int64_t second = BORA_SECONDS(1);

/* A duration or time of `count` units, which may be negative. */
template <class Result> Result from_units(int64_t count, int64_t per_second)
{
    int64_t rest = count % per_second, borrowed = rest < 0;
    return Result(count / per_second - borrowed,
                  static_cast<uint32_t>((rest + borrowed * per_second) * (second / per_second)));
}

template <class Result> Result from_seconds(double seconds)
{
    if (!(std::fabs(seconds) < 0x1p62))
        throw Error("that number of seconds is out of range");
    double whole = std::floor(seconds);
    int64_t nanoseconds = std::llround((seconds - whole) * second);
    return Result(static_cast<int64_t>(whole) + nanoseconds / second,
                  static_cast<uint32_t>(nanoseconds % second));
}

} // namespace

namespace bora::cxx
{

void Seconds::nanosec(uint32_t count)
{
    if (count >= second && count != special)
        throw Error(std::to_string(count) + " nanoseconds are a second or more");
    nanosec_ = count;
}

int64_t Seconds::to_millisecs() const
{
    check_finite();
    return sec_ * 1000 + nanosec_ / 1000000;
}

int64_t Seconds::to_microsecs() const
{
    check_finite();
    return sec_ * 1000000 + nanosec_ / 1000;
}

double Seconds::to_secs() const
{
    check_finite();
    return static_cast<double>(sec_) + static_cast<double>(nanosec_) / second;
}

int Seconds::order(const Seconds &other) const
{
    if (sec_ != other.sec_)
        return sec_ < other.sec_ ? -1 : 1;
    return (nanosec_ > other.nanosec_) - (nanosec_ < other.nanosec_);
}

void Seconds::check_finite() const
{
    if (nanosec_ == special)
        throw dds::core::IllegalOperationError(
            "an infinite duration or an invalid time is no number");
}

void Seconds::add(const Seconds &other, int sign)
{
    check_finite();
    other.check_finite();
    auto carried = from_units<Time>(nanosec_ + sign * int64_t{other.nanosec_}, second);
    sec_ += sign * other.sec_ + carried.sec_;
    nanosec_ = carried.nanosec_;
}

bora_duration to_nanoseconds(const Duration &duration)
{
    return duration.sec() >= INT32_MAX || duration.nanosec() >= second
               ? BORA_FOREVER
               : duration.sec() * second + duration.nanosec();
}

Duration to_duration(bora_duration nanoseconds)
{
    return nanoseconds / second >= INT32_MAX
               ? Duration::infinite()
               : from_units<Duration>(nanoseconds < 0 ? 0 : nanoseconds, second);
}

bora_duration to_timeout(const Duration &duration)
{
    bora_duration nanoseconds = to_nanoseconds(duration);
    return nanoseconds ? nanoseconds : BORA_NO_WAIT;
}

bora_timestamp to_timestamp(const Time &time)
{
    if (time.nanosec() >= second)
        return BORA_TIMESTAMP_NOW;
    if (time.sec() < 0 || time.sec() > UINT32_MAX)
        throw dds::core::InvalidArgumentError("a timestamp must be from 1970 to 2106");
    return time.sec() * second + time.nanosec();
}

Time to_time(bora_timestamp timestamp)
{
    return timestamp == BORA_TIMESTAMP_NONE ? Time::invalid() : from_units<Time>(timestamp, second);
}

} // namespace bora::cxx

namespace dds::core
{

Duration::Duration(int64_t seconds, uint32_t nanoseconds) : Seconds(0, nanoseconds)
{
    sec(seconds);
}

void Duration::sec(int64_t count)
{
    if (count < 0)
        throw Error("a duration cannot be negative");
    sec_ = count;
}

Duration Duration::from_microsecs(int64_t microseconds)
{
    return from_units<Duration>(microseconds, 1000000);
}

Duration Duration::from_millisecs(int64_t milliseconds)
{
    return from_units<Duration>(milliseconds, 1000);
}

Duration Duration::from_secs(double seconds)
{
    return from_seconds<Duration>(seconds);
}

Duration &Duration::operator+=(const Duration &other)
{
    add(other, 1);
    return *this;
}

Duration &Duration::operator-=(const Duration &other)
{
    Duration difference = *this;
    difference.add(other, -1);
    return *this = Duration(difference.sec_, difference.nanosec_);
}

Duration &Duration::operator*=(uint64_t factor)
{
    check_finite();
    int64_t product;
    if (__builtin_mul_overflow(bora::cxx::to_nanoseconds(*this), factor, &product))
        throw Error("the duration would be too long");
    return *this = bora::cxx::to_duration(product);
}

Duration &Duration::operator/=(uint64_t divisor)
{
    check_finite();
    if (!divisor)
        throw Error("a duration cannot be divided by zero");
    return *this = bora::cxx::to_duration(
               static_cast<int64_t>(bora::cxx::to_nanoseconds(*this) / divisor));
}

Time Time::from_microsecs(int64_t microseconds)
{
    return from_units<Time>(microseconds, 1000000);
}

Time Time::from_millisecs(int64_t milliseconds)
{
    return from_units<Time>(milliseconds, 1000);
}

Time Time::from_secs(double seconds)
{
    return from_seconds<Time>(seconds);
}

Time &Time::operator+=(const Duration &span)
{
    add(span, 1);
    return *this;
}

Time &Time::operator-=(const Duration &span)
{
    add(span, -1);
    return *this;
}

} // namespace dds::core

dds_time_t dds_time()
{
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * second + now.tv_nsec;
}

void dds_sleepfor(dds_duration_t duration)
{
    timespec left{duration / second, duration % second};
    while (duration > 0 && nanosleep(&left, &left) < 0 && errno == EINTR) {
    }
}
