/* The library of <bora/type_objects.h>, for a file's topic types and all that they contain. */
#include "api/tools/idl/backend/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "api/types/xtypes/describe.h"

#define BYTES_PER_LINE 24

static const char *list_bytes(char text[static 4 * BYTES_PER_LINE + 1], const uint8_t *bytes,
                              size_t count)
{
    for (size_t i = 0, length = 0; i < count; i++)
        length += (size_t)sprintf(text + length, "%u,", bytes[i]);
    return text;
}

static void write_library(struct bora_code *code, const bora_type_library *library)
{
    char text[4 * BYTES_PER_LINE + 1];
    const bora_type_object *end = library->objects + library->count;
    bora_code_line(code, "static const uint8_t bora_object_bytes[] = {");
    for (const bora_type_object *object = library->objects; object < end; object++) {
        for (size_t at = 0; at < object->size; at += BYTES_PER_LINE)
            bora_code_line(code, "%s",
                           list_bytes(text, library->bytes + object->offset + at,
                                      MIN(BYTES_PER_LINE, object->size - at)));
    }
    bora_code_line(code, "};\n\nstatic const bora_type_object bora_objects[] = {");
    size_t offset = 0;
    for (const bora_type_object *object = library->objects; object < end; object++) {
        const bora_type_id *id = &object->id;
        bora_code_line(code, "{{%u, {%s}, 0, %" PRIu32 ", %" PRIu32 "}, %zu, %" PRIu32 ", false},",
                       id->equivalence, list_bytes(text, id->hash, sizeof id->hash),
                       id->component_size, id->component_index, offset, object->size);
        offset += object->size;
    }
    bora_code_line(code,
                   "};\n\nstatic const bora_type_library bora_library = "
                   "{bora_objects, %zu, bora_object_bytes};\n",
                   library->count);
}

static const char *list_forms(struct bora_code *code, const uint32_t values[4])
{
    return bora_model_format(code->model, "{%" PRIu32 ", %" PRIu32 ", %" PRIu32 ", %" PRIu32 "}",
                             values[0], values[1], values[2], values[3]);
}

struct bora_table bora_write_type_objects(struct bora_code *code,
                                          const struct bora_model_type *const *types, size_t count)
{
    struct bora_table addresses = {0};
    bora_type_information *informations =
        bora_model_allocate(code->model, count * sizeof *informations);
    bora_describe_types(code->model, types, count, informations);

    write_library(code, informations->library);
    bora_code_line(code, "static const bora_type_information bora_informations[] = {");
    for (size_t i = 0; i < count; i++) {
        bora_code_line(code, "{&bora_library, %s, %s, %s, %u}, /* %s */",
                       list_forms(code, informations[i].objects),
                       list_forms(code, informations[i].dependencies),
                       informations[i].recursive ? "true" : "false", informations[i].wchar_size,
                       types[i]->name);
        *bora_table_slot_at(code->model, &addresses, types[i]) =
            bora_model_format(code->model, "&bora_informations[%zu]", i);
    }
    bora_code_line(code, "};\n");
    return addresses;
}
