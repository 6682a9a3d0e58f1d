/* One line per event, appended to $PROBE_LOG: "<pid> <kind> <detail>". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *env(const char *name) {
    size_t n = strlen(name);
    for (char **e = environ; e && *e; e++)
        if (!strncmp(*e, name, n) && (*e)[n] == '=') return *e + n + 1;
    return NULL;
}

static void note(const char *fmt, ...) {
    const char *path = env("PROBE_LOG");
    if (!path) return;
    char line[2048];
    int n = sprintf(line, "%d ", getpid());
    va_list ap;
    va_start(ap, fmt);
    vsnprintf(line + n, sizeof line - n - 1, fmt, ap);
    va_end(ap);
    strcat(line, "\n");
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (fd >= 0) { (void)!write(fd, line, strlen(line)); close(fd); }
}

/* Number of pretend GPUs. CUDA_VISIBLE_DEVICES is deliberately not interpreted. */
static inline int gpus(void) { return env("PROBE_GPUS") ? atoi(env("PROBE_GPUS")) : 0; }
