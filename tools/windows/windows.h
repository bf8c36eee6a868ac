/* Wine's header, and what it lacks of Microsoft's. */
#include_next <windows.h>

WINBASEAPI void WINAPI GetCurrentThreadStackLimits(ULONG_PTR *low, ULONG_PTR *high);
NTSYSAPI void *WINAPI RtlPcToFileHeader(void *address, void **base);
NTSYSAPI WORD WINAPI RtlCaptureStackBackTrace(DWORD skip, DWORD count, void **frames, DWORD *hash);
