/* Wine's header, and what it lacks of Microsoft's. */

/* Wine's would define a function of this name, which is one of clang's builtins. */
#define _InterlockedCompareExchange128 wine_compare_exchange_128
#include_next <windows.h>
#undef _InterlockedCompareExchange128

WINBASEAPI void WINAPI GetCurrentThreadStackLimits(ULONG_PTR *low, ULONG_PTR *high);
NTSYSAPI void *WINAPI RtlPcToFileHeader(void *address, void **base);
NTSYSAPI WORD WINAPI RtlCaptureStackBackTrace(DWORD skip, DWORD count, void **frames, DWORD *hash);
