/* A conditional inside a nest goes the other way at the later compile, and gotos end an iteration or two loops. */
void damp(int n, int m, double *a) {
  for (int j = 1; j < m; j++) {
    for (int i = 0; i < n - 1; i++) {
      a[i * m + j] *= 0.5;
#ifdef COUPLED
      a[i * m + j] += a[(i + 1) * m + j - 1];
#endif
    }
  }
}

void skip(int n, int m, double *a) {
  for (int j = 0; j < m; j++) {
    for (int i = 0; i < n; i++) {
#if defined(STRICT)
      if (a[i * m + j] <= 0) goto next;
#else
      if (a[i * m + j] < 0) goto next;
#endif
    unused:
      a[i * m + j] -= 0.25;
    next:;
    }
  }
}

void leave(int n, int m, double *a) {
  for (int j = 0; j < m; j++) {
    for (int i = 0; i < n; i++) {
      if (a[i * m + j] > 0.5) goto column;
      a[i * m + j] += 0.125;
    }
  column:;
  }
}

#ifdef DRIVER
#include "driver.h"
/* check-kernels: later -DCOUPLED */
TRAP(300, 310, 0) {
  double *a = doubles(n * m);
  RUN(damp(n, m, a));
  RUN(skip(n, m, a));
  RUN(leave(n, m, a));
}
#endif
