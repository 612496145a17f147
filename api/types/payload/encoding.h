/* How an encoding (engine/wire/encoding.h) lays out a resolved type. Encoding 0 is the one that
 * the type's generated code has. Any thread. */
#pragma once

#include <wchar.h>

#include "api/types/cdr/utf16.h"
#include "api/types/model/model.h"
#include "engine/wire/encoding.h"

/* The bound of a string or sequence, as <bora/cdr.h> takes it. */
static inline uint32_t bora_cdr_bound(const struct bora_model_type *type)
{
    return type->bound ? type->bound : BORA_CDR_UNBOUNDED;
}

static inline bora_cdr_extensibility bora_encapsulation_of(const struct bora_model_type *type)
{
    return (bora_cdr_extensibility[]){BORA_CDR_FINAL, BORA_CDR_APPENDABLE,
                                      BORA_CDR_MUTABLE}[type->extensibility];
}

static inline unsigned bora_wide_form_in(unsigned encoding, const struct bora_model_type *wide)
{
    if (encoding & BORA_WIDE_FORMS)
        return encoding & BORA_WIDE_FORMS;
    return wide->width == 4 ? BORA_WIDE_ROS : BORA_WIDE_STANDARD;
}

static inline size_t bora_width_in(unsigned encoding, const struct bora_model_type *type)
{
    if (type->kind == BORA_KIND_WCHAR || type->kind == BORA_KIND_WSTRING)
        return bora_wide_form_in(encoding, type) & (BORA_WIDE_FAST_CDR_1 | BORA_WIDE_ROS) ? 4 : 2;
    return type->kind == BORA_KIND_ENUM && encoding & BORA_ENCODING_CLASSIC ? 4 : type->width;
}

static inline bool bora_has_size_header_in(unsigned encoding, const struct bora_model_type *type)
{
    return bora_has_size_header(type) &&
           !(encoding & BORA_ENCODING_BARE_ENUMS && bora_is_collection(type) &&
             bora_element_of(type)->literals);
}

/* Whether each member of a struct or union follows a header with its id. */
static inline bool bora_has_member_ids_in(unsigned encoding, const struct bora_model_type *type)
{
    return type->extensibility == BORA_MUTABLE && !(encoding & BORA_ENCODING_CLASSIC);
}

/* Such a type is an empty final struct, or is made only of those. */
static inline bool bora_takes_no_bytes(const struct bora_model_type *type, bool xcdr2)
{
    return type->layout.wire[xcdr2].from[0] == 0;
}

/* A constant of a string type, in the form that a payload's text has. */
static inline struct bora_text bora_constant_text(const struct bora_model_type *type,
                                                  const struct bora_value *constant)
{
    const char *text = constant->text ? constant->text : "";
    const wchar_t *wide = constant->wide_text ? constant->wide_text : L"";
    if (type->kind == BORA_KIND_STRING)
        return (struct bora_text){(const uint8_t *)text, (uint32_t)strlen(text), 1, false};
    return (struct bora_text){(const uint8_t *)wide, (uint32_t)(wcslen(wide) * sizeof *wide),
                              sizeof *wide, false};
}
