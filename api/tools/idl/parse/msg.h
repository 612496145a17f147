/* Parses ROS 2's .msg, .srv and .action files. Under bora_model_try(). */
#pragma once

#include "api/tools/idl/parse/source.h"

/* Loads the messages that it refers to as well. */
void bora_parse_msg(struct bora_model *model, struct bora_matched_writer source);

/* Sets a member's default from a value, or a list of them, written as in a .msg file. */
void bora_parse_msg_default(struct bora_model *model, struct bora_member *member, const char *text,
                            struct bora_location where);

/* A value of a primitive or string type. Only blanks or a comment may follow it. */
struct bora_value bora_parse_msg_value(struct bora_model *model, const struct bora_model_type *type,
                                       const char *text, struct bora_location where);
