#include "api/cxx/src/error.hpp"

#include "api/cxx/src/exit.hpp"

#include <cstdarg>
#include <cstdio>

namespace bora::cxx
{

using namespace dds::core;

void throw_failure(int result)
{
    const char *cause = bora_last_error();
    switch (-result) {
    case EIDRM:
        throw_closed(cause);
    case ETIMEDOUT:
        throw TimeoutError(cause);
    case EINVAL:
    case EBADMSG:
        throw InvalidArgumentError(cause);
    case ENOMEM:
    case ENOBUFS:
    case ENOSPC:
    case EMSGSIZE:
    case E2BIG:
        throw OutOfResourcesError(cause);
    case ENOTCONN:
        throw NotEnabledError(cause);
    case EPERM:
        throw ImmutablePolicyError(cause);
    case EBUSY:
    case EEXIST:
    case ENOENT:
        throw PreconditionNotMetError(cause);
    case ENOTSUP:
        throw UnsupportedError(cause);
    case EDEADLK:
    case EAGAIN:
        throw IllegalOperationError(cause);
    default:
        throw Error(cause);
    }
}

void throw_closed(const char *cause)
{
    block_if_exiting();
    throw AlreadyClosedError(cause);
}

void warn(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "bora: warning: %s\n", line);
}

const char *current_cause() noexcept
{
    try {
        throw;
    } catch (const std::exception &error) {
        return error.what();
    } catch (const Exception &error) {
        return error.what();
    } catch (...) {
        return "it is no std::exception";
    }
}

} // namespace bora::cxx
