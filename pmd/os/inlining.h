/* A hot path is compiled as one function, across files too in a release build. What it seldom calls
 * is set aside, so that it stays short. */
#pragma once

#ifdef NDEBUG
#define BORA_HOT_PATH __attribute__((flatten))
#else
#define BORA_HOT_PATH
#endif
#define BORA_NOINLINE __attribute__((noinline))
