/* The built-in topics, whose samples come in the C API's types and are converted. */
#pragma once

#include <bora/cxx/discovery.hpp>
#include <bora/participant.h>

namespace bora::cxx
{

/* Null unless `type` is a built-in topic's. It throws if `name` is not that topic's. */
bora_topic *open_builtin_topic(bora_participant *participant, const std::string &name,
                               const bora_type *type);

/* `sample` is of the C++ class of `type`. */
void decode_builtin(const bora_type *type, const bora_loan &loan, void *sample);

/* As bora_reader_key(), for that class. */
int get_builtin_key(bora_reader *reader, bora_instance instance, void *sample);

} // namespace bora::cxx
