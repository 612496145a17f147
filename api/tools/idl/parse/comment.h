/* Annotations in comments, such as "long id; //@key", from XTypes 1.1 and RTI Connext. They follow
 * what they apply to. */
#pragma once

#include "api/tools/idl/parse/lexer.h"

/* Adds the annotations among `comments` to those of `before`, the token that they follow, which is
 * NULL if there is none. `after` is the token that follows them. */
void bora_attach_comments(struct bora_model *model, const struct bora_comment *comments,
                          struct bora_token *before, const struct bora_token *after);
