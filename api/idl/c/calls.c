/* The typed calls of a header. */
#include "api/idl/c/template.h"

static const char for_any_type[] = "int $_init($ *sample);\n"
                                   "void $_free($ *sample);\n"
                                   "bool $_view_next(bora_elements *elements, $_view *view);";

static const char for_topics[] =
    "int $_view_open($_view *view, const void *payload, size_t size);\n"
    "extern const bora_type $_type;\n"
    "\n"
    "static inline int $_write(bora_writer *writer, const $ *sample)\n"
    "{\n"
    "return bora_typed_write(&$_type, writer, sample);\n"
    "}\n"
    "\n"
    "static inline int $_write_at(bora_writer *writer, const $ *sample,\n"
    "    bora_timestamp timestamp)\n"
    "{\n"
    "return bora_typed_write_at(&$_type, writer, sample, timestamp);\n"
    "}\n"
    "\n"
    "static inline int $_take(bora_reader *reader, $ *samples,\n"
    "    bora_sample_info *infos, size_t capacity)\n"
    "{\n"
    "return bora_typed_take(&$_type, reader, samples, infos, capacity);\n"
    "}\n"
    "\n"
    "static inline int $_from_loan(const bora_loan *loan, $ *sample)\n"
    "{\n"
    "return $_type.decode(loan->payload, loan->size, sample);\n"
    "}\n"
    "\n"
    "static inline int $_loan(bora_writer *writer, const $ *shape,\n"
    "    $_draft *draft)\n"
    "{\n"
    "void *payload = NULL;\n"
    "int result = bora_typed_loan(&$_type, writer, shape, &payload);\n"
    "return result < 0 ? result : $_view_open(&draft->view, payload, (size_t)result);\n"
    "}\n"
    "\n"
    "static inline int $_commit(bora_writer *writer, $_draft *draft,\n"
    "    bora_timestamp timestamp)\n"
    "{\n"
    "const bora_view *source = &draft->view.source;\n"
    "return bora_writer_commit(writer, (void *)source->payload, source->size, timestamp);\n"
    "}\n"
    "\n"
    "static inline int $_cancel(bora_writer *writer, $_draft *draft)\n"
    "{\n"
    "return bora_writer_cancel(writer, (void *)draft->view.source.payload);\n"
    "}\n"
    "\n"
    "#ifndef __cplusplus\n"
    "#define $_write(writer, ...) \\\n"
    "    $_write(writer, BORA_CONST_POINTER_TO($, __VA_ARGS__))\n"
    "#define $_write_at(writer, sample, timestamp) \\\n"
    "    $_write_at(writer, BORA_CONST_POINTER_TO($, sample), timestamp)\n"
    "#define $_take(reader, samples, infos, capacity) \\\n"
    "    $_take(reader, BORA_POINTER_TO($, samples), infos, capacity)\n"
    "#define $_from_loan(loan, sample) \\\n"
    "    $_from_loan(loan, BORA_POINTER_TO($, sample))\n"
    "#define $_loan(writer, shape, draft) \\\n"
    "    $_loan(writer, BORA_CONST_POINTER_TO($, shape), draft)\n"
    "#endif";

void bora_c_write_calls(struct bora_c *c, const struct bora_model_type *type)
{
    bora_c_line(c, "/* %s */\n", type->wire_name);
    bora_c_template(c, type, for_any_type);
    if (!type->nested)
        bora_c_template(c, type, for_topics);
    bora_c_blank(c);
}
