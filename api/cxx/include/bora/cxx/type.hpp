/* What the classes that bora-idl generates share with Bora's C++ API. */
#pragma once

#include <iosfwd>
#include <type_traits>

#include <bora/type.h>

namespace bora::cxx
{

enum class Extensibility {
    Final,
    Appendable,
    Mutable,
};

/* Generated code specialises this for each type that a topic can have, with:
 *
 *     static const bora_type &descriptor();
 *     static constexpr const char *name;
 *     static constexpr bool keyed;
 *     static constexpr Extensibility extensibility;
 *
 * The descriptor is a constant, so any thread may use it, even before main() and at exit. Its
 * `sample` pointers are `T *`, and its `sample_size` is `sizeof(T)`. `decode` and `decode_key` fill
 * a constructed `T` and reuse its storage. `release` is NULL, since the destructor does that. No
 * exception leaves any of its functions. */
template <class T> struct Type;

/* Holds the functions of one generated source. Each generated class makes it a friend. */
template <class File> struct Serialiser;

/* An array of any rank, each of whose elements is `value`. */
template <class Array, class Element> constexpr Array filled(Element value)
{
    if constexpr (std::is_same_v<Array, Element>) {
        return value;
    } else {
        Array array{};
        for (auto &element : array)
            element = filled<typename Array::value_type>(value);
        return array;
    }
}

} // namespace bora::cxx

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type

/* The generated source defines operator== and bora_print(). */
#define BORA_CXX_COMPARABLE(T)             \
    bool operator==(const T &other) const; \
    bool operator!=(const T &other) const  \
    {                                      \
        return !(*this == other);          \
    }

/* The operator is a template, so that one that a program has written for itself is preferred. */
#define BORA_CXX_PRINTABLE(T)                                                                 \
    void bora_print(::std::ostream &, const T &);                                             \
    template <class _Traits>                                                                  \
    ::std::basic_ostream<char, _Traits> &operator<<(::std::basic_ostream<char, _Traits> &out, \
                                                    const T &value)                           \
    {                                                                                         \
        bora_print(out, value);                                                               \
        return out;                                                                           \
    }

// NOLINTEND(bugprone-macro-parentheses)
