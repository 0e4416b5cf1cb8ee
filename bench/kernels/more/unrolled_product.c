/* A matrix product whose author has unrolled the sum. */
void multiply(int n, int m, int p, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      int k = 0;
      for (; k + 3 < p; k += 4)
        sum += a[i * p + k] * b[k * m + j] + a[i * p + k + 1] * b[(k + 1) * m + j] +
               a[i * p + k + 2] * b[(k + 2) * m + j] + a[i * p + k + 3] * b[(k + 3) * m + j];
      for (; k < p; k++)
        sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(500, 520, 480) {
  void *a = doubles(n * p), *b = doubles(p * m), *c = doubles(n * m);
  RUN(multiply(n, m, p, a, b, c));
}
#endif
