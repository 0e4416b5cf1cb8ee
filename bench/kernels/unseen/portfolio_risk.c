/* The variance of each of many portfolios under one covariance matrix. */
void risk(long books, long assets, const double *weight, const double *covariance, double *variance) {
  for (long b = 0; b < books; b++) {
    variance[b] = 0;
    for (long i = 0; i < assets; i++) {
      double exposure = 0;
      for (long j = 0; j < assets; j++)
        exposure += covariance[i * assets + j] * weight[b * assets + j];
      variance[b] += weight[b * assets + i] * exposure;
    }
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(800, 500, 0) {
  double *w = doubles(n * m), *c = doubles(m * m), *v = doubles(n);
  RUN(risk(n, m, w, c, v));
}
#endif
