/* The exceptions of the ISO C++ API. The classes of unions throw them too, and so this header needs
 * no library and includes little. */
#pragma once

#include <stdexcept>
#include <string>

#include <bora/base.h>

namespace dds::core
{

class BORA_API Exception
{
  public:
    virtual ~Exception() = default;
    virtual const char *what() const noexcept = 0;

  protected:
    Exception() = default;
    Exception(const Exception &) = default;
    Exception &operator=(const Exception &) = default;
};

// NOLINTBEGIN(bugprone-macro-parentheses): both are types
#define BORA_EXCEPTION(Name, Standard)                            \
    class BORA_API Name : public Exception, public Standard       \
    {                                                             \
      public:                                                     \
        explicit Name(const std::string &cause) : Standard(cause) \
        {                                                         \
        }                                                         \
        const char *what() const noexcept override                \
        {                                                         \
            return Standard::what();                              \
        }                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(bugprone-throw-keyword-missing): it takes a base's initialiser for an exception
BORA_EXCEPTION(Error, std::logic_error);
BORA_EXCEPTION(AlreadyClosedError, std::logic_error);
BORA_EXCEPTION(IllegalOperationError, std::logic_error);
BORA_EXCEPTION(ImmutablePolicyError, std::logic_error);
BORA_EXCEPTION(InconsistentPolicyError, std::logic_error);
BORA_EXCEPTION(InvalidArgumentError, std::invalid_argument);
BORA_EXCEPTION(InvalidDataError, std::logic_error);
BORA_EXCEPTION(InvalidDowncastError, std::runtime_error);
BORA_EXCEPTION(NotEnabledError, std::logic_error);
BORA_EXCEPTION(NullReferenceError, std::runtime_error);
BORA_EXCEPTION(OutOfResourcesError, std::runtime_error);
BORA_EXCEPTION(PreconditionNotMetError, std::logic_error);
BORA_EXCEPTION(TimeoutError, std::runtime_error);
BORA_EXCEPTION(UnsupportedError, std::logic_error);
// NOLINTEND(bugprone-throw-keyword-missing)

#undef BORA_EXCEPTION

} // namespace dds::core
