/* Turns the C API's failures into exceptions. */
#pragma once

#include <dds/core/Exception.hpp>

#include <cerrno>

namespace bora::cxx
{

/* Throws what a negative errno stands for, with bora_last_error() as its text. */
[[noreturn]] void throw_failure(int result);

/* Throws AlreadyClosedError. But if the process's exit closed the entity under a thread that is
 * still running, this blocks for ever: the exception would abort the process. */
[[noreturn]] void throw_closed(const char *cause);

inline int check(int result)
{
    if (__builtin_expect(result < 0, 0))
        throw_failure(result);
    return result;
}

/* For a call whose only doubtful argument is QoS. */
inline void check_qos(int result)
{
    if (result == -EINVAL)
        throw dds::core::InconsistentPolicyError(bora_last_error());
    check(result);
}

/* For a call that gets the key of an instance handle. */
inline void check_key(int result)
{
    check(result == -ENOENT ? -EINVAL : result);
}

/* Writes a line to stderr, as the engine's log does. */
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The text of the exception that is being handled. */
const char *current_cause() noexcept;

} // namespace bora::cxx
