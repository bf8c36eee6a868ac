#include "base/stack.h"

#include "base/bits.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

enum { WIDEST_MARGIN = 64 * 1024 };

typedef struct {
    uintptr_t low;
    size_t size;
    bool known;
} stack_extent;

static _Thread_local stack_extent this_thread;

#if defined(__linux__) && !defined(__GLIBC__)
#include <sys/auxv.h>
#include <sys/resource.h>

/* Of the main thread's stack, musl reports only what has been mapped so far. It can grow to
 * RLIMIT_STACK, counted from its very top, which is above the arguments and the environment. */
static void allow_for_growth(stack_extent *extent) {
    enum { MOST_FOR_ARGUMENTS = 8 << 20 };
    /* The kernel puts the program's name at the top, before one null pointer. */
    uintptr_t name = getauxval(AT_EXECFN);
    struct rlimit limit;
    if (!name || getrlimit(RLIMIT_STACK, &limit) != 0) return;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    uintptr_t top = name + strlen((const char *)name) + 1 + sizeof(void *);
    /* No other stack ends so near the top. A thread's id would not tell which stack it has, since
     * a thread that forks becomes the child's main one. */
    if (top - (extent->low + extent->size) >= MOST_FOR_ARGUMENTS) return;
    extent->size = limit.rlim_cur < top ? (size_t)limit.rlim_cur : top;
    extent->low = top - extent->size;
}
#endif

static stack_extent find_extent(void) {
    stack_extent extent = {.known = true};
#if defined(_WIN32)
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    extent.low = low;
    extent.size = high - low;
#elif defined(__APPLE__)
    /* The address is that of the stack's top. */
    extent.size = pthread_get_stacksize_np(pthread_self());
    extent.low = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - extent.size;
#elif defined(__linux__)
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low = NULL;
        pthread_attr_getstack(&attributes, &low, &extent.size);
        pthread_attr_destroy(&attributes);
        extent.low = (uintptr_t)low;
#ifndef __GLIBC__
        allow_for_growth(&extent);
#endif
    }
#endif
    return extent;
}

bool tc_stack_has_room(size_t bytes) {
    if (tc_unlikely(!this_thread.known)) this_thread = find_extent();
    /* On a coroutine's own stack, which lies elsewhere, this comes out huge. */
    size_t left = (uintptr_t)__builtin_frame_address(0) - this_thread.low;
    return left >= bytes + tc_min(WIDEST_MARGIN, this_thread.size / 2);
}
