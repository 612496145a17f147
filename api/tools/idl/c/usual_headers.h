/* What generated code must compile beside. <complex.h> and <termios.h> are not here: they would
 * rename every I and ECHO for the sake of the few programs that include them. */
#ifndef BORA_USUAL_HEADERS
#define BORA_USUAL_HEADERS

#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <float.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <uchar.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#ifndef __cplusplus
#include <stdatomic.h>
#include <stdnoreturn.h>
#endif

#include <bora/bora.h>
#include <bora/cdr.h>
#include <bora/ros.h>
#include <bora/typed.h>

#endif
