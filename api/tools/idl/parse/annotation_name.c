#include "api/tools/idl/parse/annotation_name.h"

#include <string.h>

#include "api/tools/idl/parse/spelling.h"

static const char *const names[BORA_AT_COUNT + 1] = {
    [BORA_AT_APPENDABLE] = "appendable",
    [BORA_AT_AUTOID] = "autoid",
    [BORA_AT_BIT_BOUND] = "bit_bound",
    [BORA_AT_BIT_SET] = "bit_set",
    [BORA_AT_DATA_REPRESENTATION] = "data_representation",
    [BORA_AT_DEFAULT] = "default",
    [BORA_AT_DEFAULT_LITERAL] = "default_literal",
    [BORA_AT_DEFAULT_NESTED] = "default_nested",
    [BORA_AT_EXTENSIBILITY] = "extensibility",
    [BORA_AT_EXTERNAL] = "external",
    [BORA_AT_FINAL] = "final",
    [BORA_AT_HASHID] = "hashid",
    [BORA_AT_ID] = "id",
    [BORA_AT_KEY] = "key",
    [BORA_AT_MUST_UNDERSTAND] = "must_understand",
    [BORA_AT_MUTABLE] = "mutable",
    [BORA_AT_NESTED] = "nested",
    [BORA_AT_NON_SERIALIZED] = "non_serialized",
    [BORA_AT_OPTIONAL] = "optional",
    [BORA_AT_POSITION] = "position",
    [BORA_AT_TOP_LEVEL] = "top_level",
    [BORA_AT_TOPIC] = "topic",
    [BORA_AT_TRY_CONSTRUCT] = "try_construct",
    [BORA_AT_VALUE] = "value",
};

/* From XTypes 1.1 and RTI Connext. */
static const struct {
    const char *name;
    enum bora_annotation which;
} synonyms[] = {
    {"allowed_data_representation", BORA_AT_DATA_REPRESENTATION},
    {"extensible", BORA_AT_APPENDABLE},
    {"shared", BORA_AT_EXTERNAL},
};

// clang-format off
static const char *const ignored[] = {
    /* IDL 4.2, XTypes, DDS-RPC and the language mappings */
    "ami", "max", "min", "oneway", "range", "service", "unit", "verbatim", "ignore_literal_names",
    "DDSService", "DDSRequestTopic", "DDSReplyTopic", "RPCRequestType", "RPCReplyType", "Choice",
    "cpp_mapping", "csharp_mapping", "java_mapping",
    /* RTI Connext */
    "copy", "copy_c", "copy_c_declaration", "copy_cppcli", "copy_cppcli_declaration", "copy_cs",
    "copy_declaration", "copy_java", "copy_java_begin", "copy_java_declaration",
    "copy_java_declaration_begin", "copy_ada", "copy_ada_begin", "copy_ada_declaration",
    "copy_ada_declaration_begin", "language_binding", "resolve_name", "transfer_mode", "use_vector",
    /* Fast DDS and OpenDDS */
    "async", "feed", "hidden_op_in_java", "no_dynamic_data_adapter", "no_init_before_deserialize",
    "special_serialization",
    /* Words in common use that are close to others */
    "deprecated", "doc", "internal", "rename", "units", NULL,
};
// clang-format on

const char *bora_annotation_name(enum bora_annotation which)
{
    return names[which];
}

enum bora_annotation bora_find_annotation(const char *name)
{
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++) {
        if (bora_spelt_alike(name, synonyms[i].name))
            return synonyms[i].which;
    }
    enum bora_annotation which = 0;
    while (which < BORA_AT_COUNT && !bora_spelt_alike(name, names[which]))
        which++;
    return which;
}

bool bora_is_ignored_annotation(const char *name)
{
    return bora_find_spelling(name, ignored, bora_spelt_alike);
}

/* Ignoring one of these does no harm, so a short word that resembles it may be the author's own. */
static bool is_misspelling_of_ignored(const char *name, const char *known)
{
    return strlen(known) > 4 && bora_is_misspelling(name, known);
}

const char *bora_suggest_annotation(const char *name)
{
    static const char *const keys[] = {"keyed",    "is_key",      "dds_key", "key_field",
                                       "key_list", "primary_key", NULL};
    if (bora_find_spelling(name, keys, bora_spelt_alike))
        return names[BORA_AT_KEY];
    const char *known = bora_find_spelling(name, names, bora_is_misspelling);
    return known ? known : bora_find_spelling(name, ignored, is_misspelling_of_ignored);
}
