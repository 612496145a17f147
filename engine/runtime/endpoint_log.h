/* Turns what a worker reports of an endpoint into log lines, on control. */
#pragma once

#include "engine/runtime/endpoint.h"

/* Before the worker sees the endpoint. */
void bora_endpoint_log_init(struct bora_data_endpoint *endpoint);

/* A shorter overrun may only be the host's noise, and is logged as information. */
#define BORA_ALARMING_OVERRUN (100 * BORA_MILLISECOND)
