/* Dynamic time warping of two series. */
#include <math.h>
void warp(int n, int m, const float *a, const float *b, float d[n + 1][m + 1]) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= m; j++) {
      float best = d[i - 1][j] < d[i][j - 1] ? d[i - 1][j] : d[i][j - 1];
      best = d[i - 1][j - 1] < best ? d[i - 1][j - 1] : best;
      d[i][j] = fabsf(a[i - 1] - b[j - 1]) + best;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(2400, 2600, 4) {
  float *a = floats(n), *b = floats(m);
  void *d = floats((n + 1) * (m + 1));
  RUN(for (int pass = 0; pass < p; pass++) warp(n, m, a, b, d));
}
#endif
