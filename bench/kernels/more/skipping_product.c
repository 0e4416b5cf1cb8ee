/* A matrix product as the reference BLAS writes it, which skips a row where its factor is zero. */
void skipping_product(int n, int m, int depth, double alpha, const double *a, const double *b, double *c) {
  for (int k = 0; k < depth; k++)
    for (int i = 0; i < n; i++) {
      const double factor = alpha * a[i * depth + k];
      if (factor != 0.0)
        for (int j = 0; j < m; j++) c[i * m + j] += factor * b[k * m + j];
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(700, 720, 680) {
  double *a = doubles_in(n * p, 0.5, 1), *b = doubles(p * m), *c = doubles(n * m);
  RUN(skipping_product(n, m, p, 1.5, a, b, c));
}
#endif
