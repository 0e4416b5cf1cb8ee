/* The third moments of a cloud of points. */
void moments(int points, int dims, const double *x, double *moment) {
  for (int a = 0; a < dims; a++)
    for (int b = 0; b <= a; b++)
      for (int c = 0; c < dims; c++) {
        double *m = &moment[(a * dims + b) * dims + c];
        *m = 0;
        for (int p = 0; p < points; p++)
          *m += x[p * dims + a] * x[p * dims + b] * x[p * dims + c];
      }
}

#ifdef DRIVER
#include "driver.h"
BENCH(1500, 64, 0) {
  double *x = doubles(n * m), *moment = doubles(m * m * m);
  RUN(moments(n, m, x, moment));
}
#endif
