/* Prints a member of a generated class, for the generated source. */
#pragma once

#include <ostream>
#include <string>
#include <type_traits>

namespace bora::cxx
{

template <class T, class = void> inline constexpr bool is_generated = false;
template <class T>
inline constexpr bool
    is_generated<T, decltype(bora_print(std::declval<std::ostream &>(), std::declval<T>()))> = true;

template <class T, class = void> inline constexpr bool is_collection = false;
template <class T> inline constexpr bool is_collection<T, std::void_t<typename T::iterator>> = true;

template <class T> inline constexpr bool is_pair = false;
template <class Key, class Value> inline constexpr bool is_pair<std::pair<Key, Value>> = true;

/* A narrow stream has no encoding, so a character outside ASCII is given by its code point. */
inline void print_wide(std::ostream &out, wchar_t character)
{
    if (character >= 0 && character < 0x80) {
        out << static_cast<char>(character);
        return;
    }
    std::ios_base::fmtflags flags = out.flags(std::ios_base::hex);
    out << "\\u{" << static_cast<unsigned>(character) << '}';
    out.flags(flags);
}

template <class T> void print(std::ostream &out, const T &value)
{
    if constexpr (std::is_same_v<T, wchar_t>) {
        print_wide(out, value);
    } else if constexpr (std::is_same_v<T, std::wstring>) {
        for (wchar_t character : value)
            print_wide(out, character);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        out << value;
    } else if constexpr (is_generated<T>) {
        bora_print(out, value);
    } else if constexpr (is_collection<T>) {
        const char *separator = "";
        out << '[';
        for (auto &&element : value) {
            cxx::print<typename T::value_type>(out << separator, element);
            separator = ", ";
        }
        out << ']';
    } else if constexpr (is_pair<T>) {
        cxx::print(out, value.first);
        cxx::print(out << ": ", value.second);
    } else if (value) { /* optional or external */
        cxx::print(out, *value);
    }
}

} // namespace bora::cxx
