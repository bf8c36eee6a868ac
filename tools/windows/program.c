/* The part of runtime.c that only a program links. Those are meson's checks, without arguments. */
#include <stdlib.h>

int main(void);

void mainCRTStartup(void) { exit(main()); }
