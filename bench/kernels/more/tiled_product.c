/* A matrix product that its author has tiled. */
#define MIN(x, y) ((x) < (y) ? (x) : (y))
void multiply(int n, int m, int p, const double *a, const double *b, double *c) {
  for (int ii = 0; ii < n; ii += 64)
    for (int kk = 0; kk < p; kk += 64)
      for (int jj = 0; jj < m; jj += 64)
        for (int i = ii; i < MIN(ii + 64, n); i++)
          for (int k = kk; k < MIN(kk + 64, p); k++)
            for (int j = jj; j < MIN(jj + 64, m); j++)
              c[i * m + j] += a[i * p + k] * b[k * m + j];
}

#ifdef DRIVER
#include "driver.h"
BENCH(500, 520, 480) {
  void *a = doubles(n * p), *b = doubles(p * m), *c = doubles(n * m);
  RUN(multiply(n, m, p, a, b, c));
}
#endif
