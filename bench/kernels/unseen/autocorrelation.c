/* The autocorrelation of a long signal at each lag. */
void correlate(int samples, int lags, const double *x, double *r) {
  for (int lag = 0; lag < lags; lag++) {
    double sum = 0;
    for (int t = lag; t < samples; t++)
      sum += x[t] * x[t - lag];
    r[lag] = sum / samples;
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(200000, 1000, 0) {
  double *x = doubles(n), *r = doubles(m);
  NEED(n);
  RUN(correlate(n, m, x, r));
}
#endif
