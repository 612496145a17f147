/* What the classes of unions are built from. Applications do not call these functions.
 *
 * A union keeps its member in a std::variant, whose first alternative stands for no member. These
 * functions never leave it without a value, so that it always agrees with the discriminator. */
#pragma once

#include <utility>
#include <variant>

#include <dds/core/Exception.hpp>

namespace bora::cxx
{

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_branch(const char *name,
                                                                 const char *cause)
{
    throw dds::core::InvalidArgumentError(std::string(name) + "(): " + cause);
}

inline void require_case(bool fits, const char *name)
{
    if (!fits)
        refuse_branch(name, "that discriminator selects another member");
}

/* The caller knows that the variant holds this one. */
template <size_t Index, class Variant> auto &alternative(Variant &variant)
{
    if (variant.index() != Index)
        __builtin_unreachable();
    return *std::get_if<Index>(&variant);
}

template <size_t Index, class Variant> auto &get_branch(Variant &variant, const char *name)
{
    if (variant.index() != Index)
        refuse_branch(name, "the union's discriminator does not select this member");
    return alternative<Index>(variant);
}

/* The value is copied before the old member goes, since it may be part of that. */
template <size_t Index, class Variant, class Value> void set_branch(Variant &variant, Value &&value)
{
    if (variant.index() == Index)
        alternative<Index>(variant) = std::forward<Value>(value);
    else
        variant.template emplace<Index>(std::decay_t<Value>(std::forward<Value>(value)));
}

template <size_t Index, class Variant> void construct_alternative(Variant &variant)
{
    using Member = std::variant_alternative_t<Index, Variant>;
    if constexpr (std::is_nothrow_default_constructible_v<Member>)
        variant.template emplace<Index>();
    else
        variant.template emplace<Index>(Member());
}

template <class Variant, size_t... Indices>
[[gnu::noinline]] void construct_one_of(Variant &variant, size_t index,
                                        std::index_sequence<Indices...>)
{
    static constexpr void (*construct[])(Variant &) = {construct_alternative<Indices, Variant>...};
    construct[index](variant);
}

/* Keeps the member, and so its storage, if it is already the one wanted. */
template <class Variant> void select_alternative(Variant &variant, size_t index)
{
    if (variant.index() != index)
        construct_one_of(variant, index, std::make_index_sequence<std::variant_size_v<Variant>>());
}

} // namespace bora::cxx
