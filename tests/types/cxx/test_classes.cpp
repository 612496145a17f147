/* The generated classes, as programs use them. */
#include <criterion/criterion.h>
#include <sstream>

#include "classes.hpp"

using dds::core::InvalidArgumentError;
using namespace shop;

/* A program's own operator, as those that were written for idlcxx 0.10 have. */
static std::ostream &operator<<(std::ostream &out, const Pair &pair)
{
    return out << '#' << pair.first();
}

namespace
{

template <class T> std::string text_of(const T &value)
{
    std::ostringstream out;
    out << value;
    return out.str();
}

/* Empty if the sample is refused. */
template <class T> std::string encode(const T &sample)
{
    const bora_type &type = bora::cxx::Type<T>::descriptor();
    std::string payload(type.measure(&sample, BORA_XCDR1), '\xa5');
    uint8_t hash[BORA_KEY_HASH_SIZE];
    if (!payload.empty())
        type.encode(&sample, BORA_XCDR1, payload.data(), payload.size(), hash);
    return payload;
}

template <class T> T &decode(const std::string &payload, T &sample)
{
    cr_assert_eq(bora::cxx::Type<T>::descriptor().decode(payload.data(), payload.size(), &sample),
                 0);
    return sample;
}

template <class T> bool survives(const T &sample)
{
    T received;
    return decode(encode(sample), received) == sample;
}

template <class Exception, class Action> bool throws(Action action)
{
    try {
        action();
    } catch (const Exception &) {
        return true;
    }
    return false;
}

} // namespace

Test(classes, members_start_with_their_defaults)
{
    const Defaults sample;
    cr_expect(sample.number() == 7 && sample.text().find("too long") == 0);
    cr_expect(sample.size() == Size::MEDIUM && sample.sizes()[1][1] == Size::MEDIUM);
    cr_expect(!sample.extras() && !sample.code().shelf && !sample._cxx_class());
    cr_expect(sample.row()[1] == 0 && !sample.maybe());

    Defaults received;
    received.text("other");
    received.sizes()[0][1] = Size::LARGE;
    received.maybe(1);
    cr_expect(decode(std::string("\0\1\0\0", 4), received) == sample);
}

Test(classes, constants_and_flags_have_their_types)
{
    static_assert(std::is_same_v<Extras, uint8_t> && std::is_enum_v<ExtrasBits>);
    static_assert((BOX | RIBBON) == 9 && RATE == 0.5);
    cr_expect(GREETING == "hello");
}

Test(classes, accessors_copy_move_and_refer)
{
    Item item(3, "pen", {1.5});
    item.id(9);
    item.count()++;
    Item other = item;
    cr_expect(item == other && other.count() == 4 && other.name() == "pen");
    other.tag() = 1;
    cr_expect(item != other);

    std::vector<double> prices = {1, 2};
    const double *storage = prices.data();
    item.prices(std::move(prices));
    cr_expect(item.prices().data() == storage && survives(item));
}

Test(classes, a_union_starts_with_a_discriminator_that_no_case_names)
{
    cr_expect(Payment()._d() == 3);
    cr_expect(Wrapping()._d() == Size::MEDIUM && Wrapping().bag() == Size::MEDIUM);
    cr_expect(!Answer()._d() && Answer().reason().empty());
    cr_expect(survives(Payment()) && survives(Wrapping()) && survives(Answer()));
}

Test(classes, a_union_keeps_its_discriminator_and_member_in_step)
{
    Payment payment;
    cr_expect(throws<InvalidArgumentError>([&] { payment.cash(); }));
    payment.cash(10);
    cr_expect(payment._d() == 0);
    payment._d(5);
    cr_expect(throws<InvalidArgumentError>([&] { payment._d(1); }));
    cr_expect(throws<InvalidArgumentError>([&] { payment.voucher(); }));
    cr_expect(throws<InvalidArgumentError>([&] { payment.card("x", 5); }));
    cr_expect(throws<InvalidArgumentError>([&] { payment._default(2); }));
    cr_expect(payment._d() == 5 && payment.cash() == 10 && survives(payment));

    Payment other;
    other.cash(11, 5);
    cr_expect(payment != other);
    other.card("visa");
    other.card() += '!';
    cr_expect(other._d() == 2 && other.card() == "visa!");
    other._default();
    cr_expect(other == Payment());
    other._default(-1);
    cr_expect(other._d() == -1 && other != Payment());
}

Test(classes, what_the_wire_cannot_carry_is_refused)
{
    const std::string nul("a\0b", 3);
    cr_expect(survives(Item(0, "12345678", {1, 2})));
    cr_expect(encode(Item(0, "123456789", {})).empty());
    cr_expect(encode(Item(0, "", {1, 2, 3})).empty());
    cr_expect(survives(Order("a", {true, false}, nul, L"\U0001F916é")));
    cr_expect(encode(Order(nul, {}, "", L"")).empty());
    cr_expect(encode(Order("", {}, "", std::wstring(1, 0))).empty());
    cr_expect(survives(Receipt(Order(nul, {}, "", L""))));
    cr_expect(encode(Shared()).empty());
    Defaults sample;
    sample.size(static_cast<Size>(3));
    cr_expect(encode(sample).empty());
}

Test(classes, each_boolean_of_a_sequence_keeps_its_place)
{
    Order order("", std::vector<bool>(9), "", L"");
    const size_t first = 16; /* after the header, an empty string and a length */
    for (size_t i = 0; i < order.route().size(); i++) {
        order.route()[i] = true;
        cr_expect(encode(order).substr(first, 9) == std::string(9, 0).replace(i, 1, "\1"));
        cr_expect(survives(order));
        order.route()[i] = false;
    }
}

Test(classes, a_map_takes_entries_in_any_order_and_keeps_the_last_of_a_key)
{
    Stock stock;
    stock.counts({{"a", 1}, {"b", 2}, {"c", 3}});
    stock.plain({{-1, 5}, {2, 6}});
    stock.marks()[Code{1, -2}] = {true};
    stock.paid()[true].card("visa");
    cr_expect(survives(stock));

    std::string payload = encode(stock);
    payload[payload.find('a')] = 'c';
    const std::map<std::string, int32_t> expected = {{"b", 2}, {"c", 3}};
    cr_expect(decode(payload, stock).counts() == expected);
}

Test(classes, decoding_leaves_copies_of_an_external_alone)
{
    Shared sent(new Item(1, "a", {}), new std::string("b"), {}), received;
    const Shared first = decode(encode(sent), received);
    cr_expect(first == sent && first.item() == received.item());
    sent.item()->count(2);
    cr_expect(decode(encode(sent), received).item()->count() == 2 && first.item()->count() == 1);
    cr_expect(throws<dds::core::NullReferenceError>([&] { *sent.maybe(); }));

    sent.item().lock();
    cr_expect(Shared(sent).item() != sent.item() && Shared(sent) == sent);
    cr_expect(throws<dds::core::InvalidDataError>([&] { sent.item() = first.item(); }));
}

Test(classes, a_chain_without_end_is_refused)
{
    Chain chain(1, new Chain(2, {}));
    cr_expect(survives(chain));
    chain.next()->next(chain.next());
    cr_expect(encode(chain).empty());
    chain.next()->next({});
}

Test(classes, values_print_as_those_of_idlcxx_do)
{
    Item item('x', "pen", {1.5, 2});
    item.tag('y');
    cr_expect(text_of(item) ==
              "[count: x, name: pen, prices: [1.5, 2], ::shop::Base: [id: 0, tag: y]]");
    cr_expect(text_of(Wrapping()) == "bag: Size::MEDIUM");
    cr_expect(text_of(Code{1, -2}) == "[aisle: 1, shelf: -2]");
    cr_expect(text_of(Order("a", {true}, "", L"é")) ==
              "[customer: a, route: [1], note: , label: \\u{e9}]");
    cr_expect(text_of(Pair(4)) == "#4");
}

Test(classes, traits_describe_a_type)
{
    using org::eclipse::cyclonedds::core::cdr::extensibility;
    using org::eclipse::cyclonedds::topic::TopicTraits;
    static_assert(TopicTraits<Item>::isKeyless() && !TopicTraits<Order>::isKeyless());
    static_assert(TopicTraits<Base>::isSelfContained() && !TopicTraits<Item>::isSelfContained());
    static_assert(TopicTraits<Basket>::getExtensibility() == extensibility::ext_mutable);
    static_assert(dds::topic::is_topic_type<Item>::value &&
                  !dds::topic::is_topic_type<Size>::value);
    cr_expect_str_eq(TopicTraits<Item>::getTypeName(), "shop::Item");
    cr_expect(dds::topic::topic_type_name<Item>::value() == "shop::Item");
}
