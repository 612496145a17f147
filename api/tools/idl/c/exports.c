/* The functions that a header declares. */
#include "api/tools/idl/c/generator.h"

void bora_c_write_exports(struct bora_generator *g, const struct bora_model_type *type)
{
    bora_gen_template_format(
        g, type,
        "/* %s */\n\n"
        "static_assert(sizeof($) == %zu, \"bora-idl assumes natural 64-bit layout\");\n\n"
        "int $_init($ *sample)\n{\nmemset(sample, 0, sizeof *sample);",
        type->wire_name, type->layout.size);
    if (type->layout.zero_default)
        bora_gen_line(g, "return 0;\n}\n");
    else
        bora_gen_line(g,
                      "bora_cdr_reader in = bora_cdr_reading(NULL, 0, false, false);\n"
                      "return bora_cdr_result(&in, %s(&in, sample));\n}\n",
                      bora_gen_call(g, BORA_GEN_RESET, type));
    bora_gen_template_format(
        g, type,
        "void $_free($ *sample)\n{\n%s(sample);\n}\n\n"
        "bool $_view_next(bora_elements *elements, $_view *view)\n{\n"
        "bora_cdr_reader in = bora_view_reader(&elements->source, elements->at);\n"
        "BORA_TRY(elements->remaining && %s(&in, view->at));\n"
        "view->source = elements->source;\n"
        "elements->at = bora_cdr_position(&in);\n"
        "elements->remaining--;\nreturn true;\n}\n",
        type->layout.heap ? bora_gen_call(g, BORA_GEN_FREE, type) : "(void)",
        bora_gen_call(g, BORA_GEN_SCAN, type));
    if (type->nested)
        return;
    bora_gen_template_format(
        g, type,
        "int $_view_open($_view *view, const void *payload, size_t size)\n{\n%s\n"
        "view->source = bora_view_of(&in, size);\n"
        "return %s(&in, view->at) ? 0 : -EBADMSG;\n}\n",
        bora_gen_begin_reading(g, type), bora_gen_call(g, BORA_GEN_SCAN, type));
    bora_gen_write_descriptor(g, type);
}
