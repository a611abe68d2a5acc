/* Ends a program that has had two seconds of CPU time. */
#define _DEFAULT_SOURCE
#include <sys/time.h>

static __attribute__((constructor)) void set_deadline(void) {
    const struct itimerval deadline = {{0, 0}, {2, 0}};
    setitimer(ITIMER_VIRTUAL, &deadline, 0);
}
