/* Modified Gram-Schmidt on vectors that are stored one after the other. */
#include <math.h>
void orthogonalise(long length, long count, double *v, double *r) {
  for (long k = 0; k < count; k++) {
    double norm = 0;
    for (long i = 0; i < length; i++)
      norm += v[k * length + i] * v[k * length + i];
    r[k * count + k] = sqrt(norm);
    for (long i = 0; i < length; i++)
      v[k * length + i] /= r[k * count + k];
    for (long j = k + 1; j < count; j++) {
      r[k * count + j] = 0;
      for (long i = 0; i < length; i++)
        r[k * count + j] += v[k * length + i] * v[j * length + i];
      for (long i = 0; i < length; i++)
        v[j * length + i] -= r[k * count + j] * v[k * length + i];
    }
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(500, 200, 0) {
  NEED(n);
  void *a = doubles((n + m) * n), *r = doubles(n * n);
  RUN(orthogonalise(n + m, n, a, r));
}
#endif
