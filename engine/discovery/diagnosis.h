/* Says why an endpoint has fewer matches than was hoped. Control only. */
#pragma once

#include "engine/discovery/entities.h"

/* One escaped line that gives the most telling thing that discovery has seen. */
void bora_diagnose(struct bora_local_endpoint *local, char *text, size_t capacity);
