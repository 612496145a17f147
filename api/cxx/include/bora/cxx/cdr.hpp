/* Lets generated code use <bora/cdr.h> on C++'s strings and containers. Applications do not call
 * these functions. Any thread may; those that fill a sample throw if there is no memory. */
#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <bora/cdr.h>

namespace bora::cxx
{

/* A length that the wire cannot hold still measures as more than any writer takes. */
template <class Sequence> uint32_t length_of(const Sequence &sequence)
{
    size_t length = sequence.size();
    return length < UINT32_MAX ? static_cast<uint32_t>(length) : UINT32_MAX;
}

/* Apart, so that it is not copied into each decoder. */
template <class Sequence> [[gnu::noinline]] void change_length(Sequence &sequence, size_t length)
{
    sequence.resize(length);
}

template <class Sequence> void set_length(Sequence &sequence, size_t length)
{
    if (sequence.size() != length)
        change_length(sequence, length);
}

template <class String> bool has_no_nul(const String &text)
{
    return String::traits_type::length(text.c_str()) == text.size();
}

/* These two take a std::optional or a dds::core::external. The first needs it to have a value. */
template <class Holder> auto &value_in(Holder &holder)
{
    return *holder.operator->();
}

template <class Holder> const void *pointer_in(const Holder &holder)
{
    return holder ? holder.operator->() : nullptr;
}

/* Where libstdc++ keeps the bits of a std::vector<bool>, so that eight can be converted at a time.
 * NULL with any other library. */
inline uint8_t *bits_of([[maybe_unused]] const std::vector<bool> &values)
{
#if defined(__GLIBCXX__) && !defined(_GLIBCXX_DEBUG)
    return reinterpret_cast<uint8_t *>(values.begin()._M_p);
#else
    return nullptr;
#endif
}

inline constexpr uint64_t EACH_BYTE = 0x0101010101010101;

/* Each byte keeps its own bit of `bits`, and the sum carries that to its top. */
inline uint64_t bits_to_bools(uint8_t bits)
{
    return (((bits * EACH_BYTE & 0x8040201008040201) + 0x7f * EACH_BYTE) >> 7) & EACH_BYTE;
}

/* The product gathers the low bit of each byte in its top byte. */
inline uint8_t bools_to_bits(uint64_t bools)
{
    return static_cast<uint8_t>(bools * 0x0102040810204080 >> 56);
}

/* Empties a map, and is a range of `length` entries to decode into. Each then joins the map, in one
 * of its old nodes while there are any. Of two with one key, the last stays. */
template <class Map> class MapFiller
{
  public:
    using Entry = std::pair<typename Map::key_type, typename Map::mapped_type>;

    struct Iterator {
        MapFiller *filler;

        Entry &operator*() const
        {
            return filler->next();
        }

        void operator++()
        {
            filler->insert();
        }

        bool operator!=(const Iterator &) const
        {
            return filler->remaining_ != 0;
        }
    };

    /* Inlined, it makes GCC 12 warn of a dangling pointer that is not there. */
    [[gnu::noinline]] MapFiller(Map &map, uint32_t length) : map_(map), remaining_(length)
    {
        spare_.swap(map);
    }

    Iterator begin()
    {
        return {this};
    }

    Iterator end()
    {
        return {this};
    }

  private:
    void swap_with_node()
    {
        using std::swap;
        swap(entry_.first, node_.key());
        swap(entry_.second, node_.mapped());
    }

    Entry &next()
    {
        if (spare_.empty())
            spare_.try_emplace({});
        node_ = spare_.extract(spare_.begin());
        swap_with_node();
        return entry_;
    }

    void insert()
    {
        swap_with_node();
        auto place = map_.insert(map_.end(), std::move(node_));
        if (node_)
            place->second = std::move(node_.mapped());
        remaining_--;
    }

    Map &map_;
    uint32_t remaining_;
    Map spare_;
    typename Map::node_type node_;
    Entry entry_;
};

} // namespace bora::cxx

/* A string may have NULs inside, unless it is wide or part of a key. */
BORA_CDR_INLINE bool bora_cdr_put_string(bora_cdr_writer *out, const std::string &text,
                                         uint32_t bound)
{
    bora_cdr_put_text(out, text.c_str(), text.size() + 1);
    return bound == BORA_CDR_UNBOUNDED || text.size() <= bound;
}

BORA_CDR_INLINE bool bora_cdr_get_bounded_string(bora_cdr_reader *in, std::string &to,
                                                 uint32_t bound)
{
    size_t size = bora_cdr_skip_string(in, bound);
    BORA_TRY(size);
    bora::cxx::set_length(to, size - 1);
    memcpy(to.data(), bora_cdr_skipped(in, size), size - 1);
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_string(bora_cdr_reader *in, std::string *to)
{
    return bora_cdr_get_bounded_string(in, *to, BORA_CDR_UNBOUNDED);
}

BORA_CDR_INLINE void bora_cdr_key_string(bora_cdr_key *key, const std::string &text)
{
    bora_cdr_key_string(key, text.c_str());
}

inline bool bora_cdr_put_wstring(bora_cdr_writer *out, const std::wstring &text, uint32_t bound,
                                 size_t width)
{
    return (!out->measuring || bora::cxx::has_no_nul(text)) &&
           bora_cdr_put_wstring(out, text.c_str(), bound, width);
}

static inline bool bora_cdr_get_bounded_wstring(bora_cdr_reader *in, std::wstring &to,
                                                uint32_t bound, size_t width)
{
    uint32_t room = bora_cdr_most_wide_units(in, bound, width);
    bora::cxx::set_length(to, room);
    bool decoded = bora_cdr_get_bounded_wstring(in, to.data(), room, width);
    bora::cxx::set_length(to, std::wstring::traits_type::length(to.c_str()));
    return decoded;
}

static inline bool bora_cdr_get_wstring(bora_cdr_reader *in, std::wstring *to, size_t width)
{
    return bora_cdr_get_bounded_wstring(in, *to, BORA_CDR_UNBOUNDED, width);
}

inline void bora_cdr_key_wstring(bora_cdr_key *key, const std::wstring &text, size_t width)
{
    bora_cdr_key_wstring(key, text.c_str(), width);
}

BORA_CDR_INLINE bool bora_cdr_put_bools(bora_cdr_writer *out, const std::vector<bool> &values,
                                        size_t count)
{
    size_t start = bora_cdr_reserve(out, 1, count), done = 0;
    if (out->measuring)
        return true;
    uint8_t *to = out->body + start;
    for (const uint8_t *bits = bora::cxx::bits_of(values); bits && done + 8 <= count; done += 8) {
        uint64_t bools = bora::cxx::bits_to_bools(bits[done / 8]);
        memcpy(to + done, &bools, sizeof bools);
    }
    for (; done < count; done++)
        to[done] = values[done];
    return true;
}

BORA_CDR_INLINE bool bora_cdr_get_bools(bora_cdr_reader *in, std::vector<bool> &to, size_t count)
{
    BORA_TRY(bora_cdr_skip(in, 1, count));
    const uint8_t *from = bora_cdr_skipped(in, count);
    size_t done = 0;
    uint64_t seen = 0;
    for (uint8_t *bits = bora::cxx::bits_of(to); bits && done + 8 <= count; done += 8) {
        uint64_t bools = bora_cdr_load(from + done, 8, false);
        bits[done / 8] = bora::cxx::bools_to_bits(bools);
        seen |= bools;
    }
    for (; done < count; done++) {
        to[done] = from[done] != 0;
        seen |= from[done];
    }
    return bora_cdr_all_bools(&seen, sizeof seen);
}
