#pragma once

#include "api/idl/model/build.h"

/* Checks a struct's key members, and sets its key order and extent. */
void bora_plan_key(struct bora_model *model, struct bora_model_type *type);
