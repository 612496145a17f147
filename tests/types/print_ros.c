/* Prints ROS 2 messages as IDL that idlc accepts, under their wire names, one to a line. Constants
 * and defaults become comments. Usage: print-ros INCLUDE_DIR FILE... */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/tools/idl/parse/load.h"

static void print_type(const struct bora_model_type *type)
{
    static const char *const names[] = {
        "boolean", "octet",  "char",  "wchar",  "int8",  "uint8",  "int16",  "uint16",
        "int32",   "uint32", "int64", "uint64", "float", "double", "string", "wstring",
    };
    type = bora_flatten(type, NULL);
    if (type->kind == BORA_KIND_STRUCT) {
        printf("::%s", type->wire_name);
    } else if (type->kind == BORA_KIND_SEQUENCE) {
        printf("sequence<");
        print_type(type->element);
        printf(type->bound ? ", %" PRIu32 ">" : " >", type->bound);
    } else {
        printf(type->bound ? "%s<%" PRIu32 ">" : "%s", names[type->kind], type->bound);
        if (type->kind == BORA_KIND_WSTRING)
            printf(" /* %zu bytes each */", type->width);
    }
}

static void print_value(struct bora_value value)
{
    printf(" /* %" PRIx64 " %a '%s' */", (uint64_t)value.integer, value.real + 0.0,
           value.text ? value.text : "");
}

static void print_struct(const struct bora_model_type *type)
{
    const char *name = strrchr(type->wire_name, ':') + 1;
    const char *kind = strchr(type->wire_name, ':') + 2;
    bool is_wide = false;
    for (size_t i = 0; i < type->member_count; i++)
        is_wide |= bora_resolve(type->members[i].type)->kind == BORA_KIND_WSTRING;
    /* idlc 0.10 has no wide strings. */
    printf("%smodule %.*s { module %.*s { module dds_ { @final struct %s {", is_wide ? "// " : "",
           (int)strcspn(type->wire_name, ":"), type->wire_name, (int)strcspn(kind, ":"), kind,
           name);
    for (size_t i = 0; i < type->member_count; i++) {
        const struct bora_member *member = &type->members[i];
        printf(" ");
        print_type(member->type);
        printf(" %s", member->name);
        if (bora_resolve(member->type)->kind == BORA_KIND_ARRAY)
            printf("[%" PRIu32 "]", bora_resolve(member->type)->dimensions[0]);
        printf(";");
        for (size_t j = 0; j < member->default_count; j++)
            print_value(member->defaults[j]);
    }
    printf(" }; }; }; };\n");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: print-ros INCLUDE_DIR FILE...");
    struct bora_model *model = bora_idl_create(&(struct bora_idl_options){
        .include_dirs = (const char *const *)argv + 1, .include_dir_count = 1, .ros = true});
    for (int i = 2; i < argc; i++) {
        if (!model || bora_idl_load(model, argv[i], NULL) < 0)
            errx(EXIT_FAILURE, "%s", model ? bora_model_error(model) : "out of memory");
    }
    for (const struct bora_declaration *d = bora_idl_declarations(model); d; d = d->next) {
        if (d->kind == BORA_DECLARES_CONSTANT) {
            printf("// %s ", d->name);
            print_type(d->type);
            print_value(d->value);
            printf("\n");
        } else if (d->type->kind == BORA_KIND_STRUCT) {
            print_struct(d->type);
        }
    }
    bora_model_destroy(model);
    return EXIT_SUCCESS;
}
