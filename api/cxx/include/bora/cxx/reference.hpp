/* References, which is what the standard's entities and conditions are. Each holds an object inside
 * the library. Any thread may use an object, but one reference is no safer than one shared_ptr.
 *
 * An entity is closed when its last reference goes, and its children are references to it. A call
 * throws NullReferenceError on a null reference, and AlreadyClosedError on a closed entity. */
#pragma once

#include <bora/cxx/status.hpp>

/* What each kind of reference has. In the standard, `->` and delegate() lead to a vendor's
 * extensions. Bora's are members of the reference itself. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define BORA_CXX_REFERENCE(Class, Base)                        \
  public:                                                      \
    Class(::dds::core::null_type) : Base(::bora::cxx::Link())  \
    {                                                          \
    }                                                          \
    explicit Class(::bora::cxx::Link to) : Base(std::move(to)) \
    {                                                          \
    }                                                          \
    Class *operator->()                                        \
    {                                                          \
        return this->check_not_null(), this;                   \
    }                                                          \
    const Class *operator->() const                            \
    {                                                          \
        return this->check_not_null(), this;                   \
    }                                                          \
    Class delegate() const                                     \
    {                                                          \
        return Class(this->link());                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace bora::cxx
{

class Object;

/* The kinds of object, as bits, so that a base class can be named by the kinds that it covers. */
enum Kinds : uint32_t {
    PARTICIPANTS = 1 << 0,
    PUBLISHERS = 1 << 1,
    SUBSCRIBERS = 1 << 2,
    TOPICS = 1 << 3,
    FILTERED_TOPICS = 1 << 4,
    WRITERS = 1 << 5,
    READERS = 1 << 6,
    GUARD_CONDITIONS = 1 << 7,
    STATUS_CONDITIONS = 1 << 8,
    READ_CONDITIONS = 1 << 9,
    QUERY_CONDITIONS = 1 << 10,
    QUERIES = 1 << 11,
    WAITSETS = 1 << 12,
};

/* What a reference holds. A listener is lent a `borrowed` one, which does not keep its entity open,
 * so that the program's last reference closes the entity and waits for the listener. */
struct Link {
    std::shared_ptr<Object> object;
    bool borrowed = false;
};

/* A listener of any class, with the function that calls it. */
struct Listener {
    void *object = nullptr;
    void (*notify)(void *object, Link &&entity, const bora_status &status) = nullptr;
    dds::core::status::StatusMask mask;
};

class BORA_API Reference
{
  public:
    explicit Reference(Link to) : link_(std::move(to))
    {
    }
    /* A copy of a borrowed reference is an ordinary one. */
    Reference(const Reference &other);
    Reference(Reference &&other) noexcept;
    Reference &operator=(const Reference &other);
    Reference &operator=(Reference &&other) noexcept;
    ~Reference();

    bool is_nil() const
    {
        return !link_.object;
    }
    bool operator==(const Reference &other) const
    {
        return link_.object == other.link_.object;
    }
    bool operator!=(const Reference &other) const
    {
        return link_.object != other.link_.object;
    }
    bool operator==(dds::core::null_type) const
    {
        return is_nil();
    }
    bool operator!=(dds::core::null_type) const
    {
        return !is_nil();
    }
    friend bool operator==(dds::core::null_type, const Reference &other)
    {
        return other.is_nil();
    }
    friend bool operator!=(dds::core::null_type, const Reference &other)
    {
        return !other.is_nil();
    }

    /* The rest is for Bora's own classes. */
    const Link &link() const
    {
        return link_;
    }
    void check_not_null() const;
    /* Whether its object is of one of those kinds and, if `type` is given, has that type. */
    bool is(uint32_t kinds, const bora_type *type = nullptr) const;
    /* A link for a copy. Throws IllegalOperationError unless it is null or is() holds. */
    Link as(uint32_t kinds, const bora_type *type = nullptr) const;

  private:
    Link link_;
};

} // namespace bora::cxx

namespace dds::core
{

class BORA_API Entity : public bora::cxx::Reference
{
    BORA_CXX_REFERENCE(Entity, Reference)

    void enable();
    status::StatusMask status_changes() const;
    InstanceHandle instance_handle() const;
    /* Closes its children too. Once this returns, none of their listeners is running on another
     * thread. A topic that has writers or readers throws PreconditionNotMetError. */
    void close();
    /* Keeps it open with no references, until it or its parent is closed. */
    void retain();

    /* Bora's own: the handle for its C API, which must not be deleted. */
    bora_entity *native() const;

  protected:
    bora_status take_status(bora_status_kind kind) const;
    /* Waits for the old listener, if that is running on another thread. */
    void set_listener(const bora::cxx::Listener &listener);
    void *get_listener() const;
};

template <class T> class WeakReference
{
    std::weak_ptr<bora::cxx::Object> object_;

  public:
    using ReferenceType = T;

    WeakReference() = default;
    WeakReference(const T &strong) : object_(T(strong).link().object)
    {
    }
    bool expired() const
    {
        return object_.expired();
    }
    T lock() const
    {
        return T(bora::cxx::Link{object_.lock()});
    }
};

template <class To, class From> To polymorphic_cast(From &from)
{
    try {
        from.check_not_null();
        return To(from);
    } catch (const Exception &error) {
        throw InvalidDowncastError(error.what());
    }
}

} // namespace dds::core
