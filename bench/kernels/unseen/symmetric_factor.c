/* A symmetric matrix factored in place as L D L^T, by rank-one updates. */
void factor(int n, double a[n][n]) {
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++)
      for (int j = k + 1; j <= i; j++)
        a[i][j] -= a[i][k] * a[j][k] / 4096;
    for (int i = k + 1; i < n; i++)
      a[i][k] /= a[k][k];
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(1100, 0, 0) {
  NEED(n);
  void *a = dominant(n);
  RUN(factor(n, a));
}
#endif
