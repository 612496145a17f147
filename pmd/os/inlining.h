/* Inlining for the data path. A BORA_HOT_PATH function is compiled with all its callees inlined,
 * across files too in a release build. What it seldom calls is BORA_NOINLINE, so that it stays
 * short. */
#pragma once

#ifdef NDEBUG
#define BORA_HOT_PATH __attribute__((flatten))
#else
#define BORA_HOT_PATH
#endif
#define BORA_NOINLINE __attribute__((noinline))
