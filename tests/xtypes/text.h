/* Types from IDL text, with no generated code. Anything unexpected fails the test. */
#pragma once

#include <bora/type.h>
#include <stdio.h>

#include "api/tools/idl/parse/load.h"

/* The type named T in some IDL. Its model lasts as long as the process. */
const struct bora_model_type *type_in(const char *idl);
const bora_type *descriptor_in(const char *idl);

/* A type's IDL, good until the next call. */
const char *idl_of(const struct bora_model_type *type);
