/* What programs can ask of a generated type, by the standard's names and by Cyclone DDS's. */
#pragma once

#include <string>

#include <bora/cxx/type.hpp>

namespace bora::cxx
{

template <class T, class = void> inline constexpr bool has_descriptor = false;
template <class T>
inline constexpr bool has_descriptor<T, std::void_t<decltype(Type<T>::descriptor())>> = true;

} // namespace bora::cxx

namespace dds::topic
{

template <class T> struct is_topic_type {
    enum {
        value = bora::cxx::has_descriptor<T>
    };
};

template <class T> struct topic_type_support {
};

template <class T> struct topic_type_name {
    static std::string value()
    {
        if constexpr (bora::cxx::has_descriptor<T>)
            return bora::cxx::Type<T>::descriptor().name;
        else
            return "Undefined";
    }
};

} // namespace dds::topic

namespace org::eclipse::cyclonedds
{

namespace core::cdr
{

/* In the order of bora::cxx::Extensibility. */
enum class extensibility {
    ext_final,
    ext_appendable,
    ext_mutable,
};

} // namespace core::cdr

namespace topic
{

template <class T> class TopicTraits
{
  public:
    static constexpr const char *getTypeName()
    {
        return bora::cxx::Type<T>::name;
    }

    static constexpr bool isKeyless()
    {
        return !bora::cxx::Type<T>::keyed;
    }

    static constexpr size_t getSampleSize()
    {
        return sizeof(T);
    }

    static constexpr bool isSelfContained()
    {
        return std::is_trivially_copyable_v<T>;
    }

    static constexpr core::cdr::extensibility getExtensibility()
    {
        return static_cast<core::cdr::extensibility>(bora::cxx::Type<T>::extensibility);
    }
};

} // namespace topic

} // namespace org::eclipse::cyclonedds
