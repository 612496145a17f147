/* The two ends of each measurement. A role runs to its end and returns its summary; a failure ends
 * the program. BORA_PORT names the port. */
#pragma once

#include "bench/common/check.h"
#include "bench/common/process.h"

#include <jansson.h>

json_t *bora_scale_write(uint32_t readers);
json_t *bora_scale_read(uint32_t readers);
json_t *bora_scale_announce(uint32_t endpoints);
json_t *bora_scale_discover(uint32_t endpoints);

#define BORA_SCALE_TIMEOUT BORA_SECONDS(20)

/* Prints "ready". */
void bora_scale_ready(void);

void bora_scale_await_interrupt(void);
