/* Includes, conditionals and macros without parameters. */
#pragma once

#include "api/tools/idl/parse/lexer.h"

/* The tokens of a file and of all that it includes, up to a BORA_TOKEN_END. */
const struct bora_token *bora_preprocess(struct bora_model *model,
                                         struct bora_matched_writer source);
