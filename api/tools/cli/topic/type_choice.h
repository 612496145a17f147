/* The type of a topic: from the file that --idl names, or else from an endpoint that has it. */
#pragma once

#include "api/tools/cli/discovery/domain.h"
#include "api/types/model/model.h"

// clang-format off
#define CLI_IDL_OPTIONS \
    {"idl", CLI_TEXT, "FILE", "take the type from this IDL or ROS 2 .msg file, and not from the network"}, \
    {"type", CLI_TEXT, "NAME", "which of the file's types (default: the one that the topic has, or the only one)"}, \
    {"include", CLI_TEXT, "DIR", "look here for included files and ROS 2 packages", .letter = 'I', .repeatable = true}, \
    {"define", CLI_TEXT, "NAME[=VALUE]", "define a macro for the file", .letter = 'D', .repeatable = true}, \
    {"appendable", CLI_FLAG, NULL, "types are appendable unless annotated, as for bora-idl"}, \
    {"wchar32", CLI_FLAG, NULL, "wide characters take 4 bytes, as for bora-idl"}, \
    {"ros", CLI_FLAG, NULL, "the IDL is ROS 2's, as for bora-idl"}
// clang-format on

struct cli_idl {
    struct bora_model *model; /* NULL without --idl */
    const struct bora_model_file *file;
    const struct bora_model_type *named; /* by --type, or NULL */
    const char **include_dirs, **macros;
};

/* Returns 0, or an exit status after a message. Either way, `idl` goes to cli_idl_free(). */
int cli_idl_load(struct cli_idl *idl, const struct cli_arguments *arguments);
void cli_idl_free(struct cli_idl *idl);

struct cli_type {
    const struct bora_model_type *model; /* NULL if only its name is known */
    bora_type descriptor;
    struct bora_model *learnt; /* its own, like the name */
    char *name;
};

/* The type that --type names; or else the one named `announced`, which may be NULL; or else the
 * only one that the file itself declares for topics. False after a message. */
bool cli_type_from_idl(struct cli_type *type, const struct cli_idl *idl, const char *announced);

/* Just the name of an endpoint's type, and whether it is keyed. */
void cli_type_by_name(struct cli_type *type, const struct bora_endpoint *endpoint);

/* Adds the rest to such a type, if the endpoint tells. It waits for up to 3 s, without the lock.
 * Fails as bora_fetch_remote_type() does, or with -ENOTSUP if Bora cannot work with the type. */
int cli_type_learn(struct cli_type *type, const struct cli_domain *domain,
                   const struct bora_endpoint *endpoint);

void cli_type_free(struct cli_type *type);
