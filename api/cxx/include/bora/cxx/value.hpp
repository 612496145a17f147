/* The small value types of dds::core. */
#pragma once

#include <bora/base.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/* A private member `name_`, with the standard's getter and chaining setter. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define BORA_CXX_FIELD(Class, Type, name) \
  private:                                \
    Type name##_;                         \
                                          \
  public:                                 \
    const Type &name() const              \
    {                                     \
        return name##_;                   \
    }                                     \
    Class &name(const Type &replacement)  \
    {                                     \
        name##_ = replacement;            \
        return *this;                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace bora::cxx
{

/* What every value type has. In the standard, `->` and delegate() lead to a vendor's extensions.
 * Bora's are members of the value itself. */
template <class Self> class Value
{
  public:
    Self *operator->()
    {
        return static_cast<Self *>(this);
    }
    const Self *operator->() const
    {
        return static_cast<const Self *>(this);
    }
    Self &delegate()
    {
        return *operator->();
    }
    const Self &delegate() const
    {
        return *operator->();
    }
    friend bool operator!=(const Self &one, const Self &other)
    {
        return !(one == other);
    }
};

/* The comparisons of a value that has compare(). */
template <class Self> class Ordered
{
    friend bool operator==(const Self &one, const Self &other)
    {
        return one.compare(other) == 0;
    }
    friend bool operator!=(const Self &one, const Self &other)
    {
        return one.compare(other) != 0;
    }
    friend bool operator<(const Self &one, const Self &other)
    {
        return one.compare(other) < 0;
    }
    friend bool operator<=(const Self &one, const Self &other)
    {
        return one.compare(other) <= 0;
    }
    friend bool operator>(const Self &one, const Self &other)
    {
        return one.compare(other) > 0;
    }
    friend bool operator>=(const Self &one, const Self &other)
    {
        return one.compare(other) >= 0;
    }
};

} // namespace bora::cxx

namespace dds::core
{

using std::array;
using ByteSeq = std::vector<uint8_t>;
using StringSeq = std::vector<std::string>;

class null_type
{
};
inline constexpr null_type null{};

inline constexpr int32_t LENGTH_UNLIMITED = -1;

template <class T> struct smart_ptr_traits {
    using ref_type = std::shared_ptr<T>;
    using weak_ref_type = std::weak_ptr<T>;
};

/* An enumeration whose enumerators are those of `Definition::Type`. */
template <class Definition, class Inner = typename Definition::Type>
class safe_enum : public Definition, bora::cxx::Ordered<safe_enum<Definition, Inner>>
{
    Inner value_;

  public:
    safe_enum(typename Definition::Type value) : value_(value)
    {
    }
    Inner underlying() const
    {
        return value_;
    }
    int compare(const safe_enum &other) const
    {
        return (value_ > other.value_) - (value_ < other.value_);
    }
};

} // namespace dds::core
