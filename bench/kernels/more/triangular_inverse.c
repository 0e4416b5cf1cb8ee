/* The inverse of a lower triangular matrix, row by row. */
void invert(int n, const double l[n][n], double inverse[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double sum = 0;
      for (int k = j; k < i; k++)
        sum += l[i][k] * inverse[k][j];
      inverse[i][j] = -sum / l[i][i];
    }
    inverse[i][i] = 1 / l[i][i];
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(1000, 0, 0) {
  NEED(n);
  void *l = dominant(n), *inverse = doubles(n * n);
  RUN(invert(n, l, inverse));
}
#endif
