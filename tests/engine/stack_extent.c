/* Checks tc_stack_has_room against the real stack, on each kind of thread. It needs no Python, so
 * it can be linked with any C library. A crash means that the stack was taken for larger than it
 * is, and a line that ends in FAILED that it was taken for smaller. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stack.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    /* The margin is 64 KiB. This much of it must be there to use. */
    USABLE_MARGIN = 56 * KIB,
    /* The margin, the guard pages, and what a system puts at the top of a stack. */
    OVERHEAD = 100 * KIB,
    VARIABLE_SIZE = 100 * KIB,
};

typedef struct {
    const char *name;
    size_t size;
    bool forks, passed;
} trial;

static __attribute__((noinline)) void use_margin(void) {
    volatile char bytes[USABLE_MARGIN];
    for (size_t at = sizeof bytes; at; at -= KIB) bytes[at - 1] = 1;
}

/* Returns the address at which the room ends. */
static __attribute__((noinline)) uintptr_t descend(void) {
    volatile char bytes[KIB];
    bytes[0] = 0;
    if (tc_stack_has_room(0)) return descend() + (uintptr_t)bytes[0];
    use_margin();
    return (uintptr_t)__builtin_frame_address(0);
}

static bool measure(const char *name, size_t size) {
    size_t used = (uintptr_t)__builtin_frame_address(0) - descend();
    bool passed = used + OVERHEAD >= size;
    printf("%s: %zu of %zu KiB%s\n", name, used / KIB, size / KIB, passed ? "" : " FAILED");
    fflush(stdout);
    return passed;
}

static bool succeeds(pid_t child) {
    int status = -1;
    if (child > 0) waitpid(child, &status, 0);
    if (status) fprintf(stderr, "a child's wait status was %d: FAILED\n", status);
    return status == 0;
}

static void *run_trial(void *argument) {
    trial *t = argument;
    if (t->forks) {
        /* The child's only thread has the id of its process, but not a main thread's stack. */
        pid_t child = fork();
        if (child == 0) _exit(!measure(t->name, t->size));
        t->passed = succeeds(child);
    } else {
        t->passed = measure(t->name, t->size);
    }
    return NULL;
}

/* A size of 0 is the C library's default. */
static bool try_thread(trial t) {
    pthread_attr_t attributes;
    pthread_t thread;
    return pthread_attr_init(&attributes) == 0 &&
           (!t.size || pthread_attr_setstacksize(&attributes, t.size) == 0) &&
           pthread_attr_getstacksize(&attributes, &t.size) == 0 &&
           pthread_create(&thread, &attributes, run_trial, &t) == 0 &&
           pthread_join(thread, NULL) == 0 && t.passed;
}

/* Starts this program again. Its environment lies on the main stack, and counts against `limit`. */
static bool try_main(char *program, char *name, size_t limit, size_t variable_count) {
    pid_t child = fork();
    if (child) return succeeds(child);
    static char variable[VARIABLE_SIZE] = "X=";
    memset(variable + 2, 'x', sizeof variable - 3);
    char *environment[8] = {NULL}, size[32];
    for (size_t i = 0; i < variable_count; i++) environment[i] = variable;
    snprintf(size, sizeof size, "%zu", limit - variable_count * VARIABLE_SIZE);
    if (setrlimit(RLIMIT_STACK, &(struct rlimit){limit, limit}) == 0)
        execve(program, (char *[]){program, name, size, NULL}, environment);
    _exit(1);
}

int main(int count, char **arguments) {
    if (count == 3) return !measure(arguments[1], strtoul(arguments[2], NULL, 10));
    bool passed = try_main(arguments[0], "main thread", 8 * MIB, 0);
    passed &= try_main(arguments[0], "main thread, small limit", MIB, 0);
    passed &= try_main(arguments[0], "main thread, large environment", 4 * MIB, 2);
    passed &= try_thread((trial){.name = "default thread"});
    passed &= try_thread((trial){.name = "small thread", .size = 256 * KIB});
    passed &= try_thread((trial){.name = "large thread", .size = 16 * MIB});
    passed &= try_thread((trial){.name = "forked from a thread", .size = 256 * KIB, .forks = true});
    return !passed;
}
