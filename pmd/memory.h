/* Memory for the data path: zeroed, page aligned and resident, so that no worker faults on it. */
#pragma once

#include <stddef.h>

/* NULL if there is none. A forked child does not inherit it. */
void *bora_memory_map(size_t size);

/* Accepts NULL. */
void bora_memory_unmap(void *memory, size_t size);
