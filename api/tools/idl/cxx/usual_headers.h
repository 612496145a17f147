/* The C headers that come with C++'s own strings, streams and containers. A name that only other
 * headers use stays as it is, because a program that was written for idlcxx may use it. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

#include <bora/bora.h>
#include <bora/cdr.h>
