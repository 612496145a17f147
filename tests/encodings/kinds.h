/* The types of types.sh, which are also the names of their topics. */
#pragma once

#define KEYLESS_TYPES(X) X(FinalKeyless) X(AppendableKeyless) X(MutableKeyless) X(PlainKeyless)
#define KEYED_TYPES(X) X(JustPadded) X(LongKey) X(Reordered) X(NestedKey)
#define TYPES_WITH_OPTIONALS(X) X(ShortKey) X(ShortPadded) X(LongPadded) X(StringKey)

#define LISTED(T) " " #T
#define IS_KEYED(name) strstr(KEYED_TYPES(LISTED) TYPES_WITH_OPTIONALS(LISTED), name)

/* A sample follows from its serial number, of which the last digit is its instance. */
#define INSTANCE_OF(serial) ((serial) % 10)
#define KEY_B(serial) (INT64_C(0x0102030405060700) + INSTANCE_OF(serial))
#define KEY_C(serial) (-INT64_C(0x1112131415161700) - INSTANCE_OF(serial))
#define KEY_D(serial) (0x21222300 + INSTANCE_OF(serial))
#define IS_LARGE(serial) ((serial) / 10 % 10 == 1) /* so every stack sends it in fragments */
#define BLOB_SIZE(serial) (IS_LARGE(serial) ? LARGEST_BLOB : 3)
#define LARGEST_BLOB 70001
#define BLOB_BYTE(serial, index) ((uint8_t)((serial) + (index) % 251))
#define HAS_EXTRA(serial) ((serial) % 2 == 0)
#define HAS_MAYBE(serial) ((serial) % 3 != 0)

#define WIDE_LETTER L'\u20ac'
#define WIDE_TEXT L"gr\u00fc\u00df \u4e16\U0001F916!"
