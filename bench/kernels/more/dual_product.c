/* A product of matrices of dual numbers, stored as arrays of structures. */
typedef struct { double value, slope; } number;
void multiply(int n, int m, int p, const number *a, const number *b, number *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double value = 0, slope = 0;
      for (int k = 0; k < p; k++) {
        value += a[i * p + k].value * b[k * m + j].value;
        slope += a[i * p + k].value * b[k * m + j].slope + a[i * p + k].slope * b[k * m + j].value;
      }
      c[i * m + j].value = value;
      c[i * m + j].slope = slope;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(420, 440, 460) {
  void *a = doubles(2 * n * p), *b = doubles(2 * p * m), *c = doubles(2 * n * m);
  RUN(multiply(n, m, p, a, b, c));
}
#endif
