/* What main.c needs of a DDS stack. Each function ends the program if it fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct settings {
    bool writes;
    bool reliable; /* and keep all; otherwise every policy is the stack's default */
    bool durable;
    bool xcdr2;
};

enum action {
    WRITE,
    DISPOSE,
    UNREGISTER,
};

struct arrival {
    bool has_value;
    bool is_right; /* it is the value of its serial number, under the handle of its key */
    bool disposed;
    int32_t serial;
    uint8_t instance[16];
};

struct endpoint;

struct endpoint *stack_open(const char *type, const struct settings *settings);
int stack_matches(struct endpoint *endpoint);
void stack_act(struct endpoint *endpoint, enum action action, int32_t serial);
bool stack_take(struct endpoint *endpoint, struct arrival *arrival);
void stack_close(void);

#ifdef __cplusplus
}
#endif
