/* Memory for the data path: zeroed, page aligned and resident, so that no worker faults on it. */
#pragma once

#include "pmd/os/time.h"

#include <stdbool.h>
#include <stddef.h>

/* NULL if there is none. A forked child does not inherit it. */
void *bora_memory_map(size_t size);

/* The same, but each page becomes resident only when it is first touched. */
void *bora_memory_map_sparse(size_t size);

/* The same, but it returns at once even under mlockall(), for a worker that is waiting. The caller
 * hands it over, and then makes it resident with bora_memory_fill(), which changes no byte. */
void *bora_memory_map_quickly(size_t size);
int bora_memory_fill(void *start, size_t size);

/* Whether the page is locked, as all are under mlockall(). */
bool bora_memory_is_locked(void *page);

/* Makes zeroed memory resident on any kernel. */
void bora_memory_touch(void *memory, size_t size);

/* Memory that is shared: a file with no name. These set errno when they fail. */

/* A descriptor, or -1. */
int bora_memory_create_file(size_t size);

/* Fixes its size for good. If it is `read_only`, only mappings that exist already can write. */
bool bora_memory_seal_file(int fd, bool read_only);

/* The size of another process's file, or 0 if touching a mapping of it could ever fault. */
size_t bora_memory_sealed_size(int fd);

/* In place of what is `at` an address, unless that is NULL. A forked child does not inherit it. */
void *bora_memory_map_file(void *at, size_t size, int protection, int fd);

/* If this thread prefers a NUMA node, moves the pages of a block there and keeps them there. First
 * touch is not enough: malloc reuses pages, and the kernel moves them as it merges and balances.
 * The functions above do this for what they return. */
void bora_memory_bind_to_node(void *memory, size_t size);

/* Accepts NULL. */
void bora_memory_unmap(void *memory, size_t size);

/* Makes resident every mapping with `name` in its path: for memory that a driver maps and does not
 * show. It is only advice, and safe while the mappings come and go. */
void bora_memory_populate(const char *name);

/* Removes every mapping with `name` in its path: for those that a closed driver has forgotten. */
void bora_memory_unmap_named(const char *name);

/* Memory that a burst has needed goes back to the kernel once it has been unused for this many
 * periods. */
#define BORA_TRIM_PERIOD_NS BORA_SECOND
#define BORA_TRIM_AGE 3
