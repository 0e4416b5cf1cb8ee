/* What the loop program cannot express stays as it is, and the nests beside it are still found. */
#include <math.h>

union bits { float real; unsigned whole; };
static double floor(double x) { return x; }

void unknown(int n, volatile int *port, long double *wide, union bits *bits, mystery *thing) {
  puts("hello");
  n = *port;
  *wide += n;
  bits->real = 1;
  thing->count++;
  __asm__("nop");
  switch (n) {
  case 1:
    for (int i = 0; i < 4; i++)
      n += sqrt(i) + fabsf(n);
    break;
  default:
    n = floor(n);
    goto end;
  }
end:;
}

int old_style(a, b) short a; char *b; { return b[a]; }

void passed_over(int n) {
  FOR_EACH(n) { n++; }
}
