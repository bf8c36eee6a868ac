/* The static part of Microsoft's C runtime, as far as tools/windows.sh needs it to link and run
 * what clang-cl compiles. It has only what Microsoft's msvcrt.lib has too, so code that needs one
 * of clang's own helpers, such as __udivti3, fails to link here as it does on Windows. */
#include <windows.h>

/* An object that computes with floats refers to this. */
int _fltused;

/* The guard against overruns of the stack. */
ULONG_PTR __security_cookie = 0x2b992ddfa232;

/* The compiler counts on it to change no register. */
__attribute__((naked)) void __security_check_cookie(void) {
    __asm__("cmp __security_cookie(%rip), %rcx; jne 1f; ret; 1: ud2");
}

/* The linker sorts the thread-local variables between these two, and tells the loader of _tls_used.
 */
__attribute__((section(".tls"))) char _tls_start;
__attribute__((section(".tls$ZZZ"))) char _tls_end;
ULONG _tls_index;
const IMAGE_TLS_DIRECTORY64 _tls_used = {.StartAddressOfRawData = (ULONG_PTR)&_tls_start,
                                         .EndAddressOfRawData = (ULONG_PTR)&_tls_end,
                                         .AddressOfIndex = (ULONG_PTR)&_tls_index};

BOOL WINAPI _DllMainCRTStartup(void) { return TRUE; }
