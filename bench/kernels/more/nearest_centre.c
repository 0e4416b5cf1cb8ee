/* The assignment step of k-means. */
void assign(int count, int k, int dim, const double *points, const double *centres, int *label) {
  for (int p = 0; p < count; p++) {
    double best = 1e300;
    int nearest = -1;
    for (int c = 0; c < k; c++) {
      double distance = 0;
      for (int d = 0; d < dim; d++) {
        double gap = points[p * dim + d] - centres[c * dim + d];
        distance += gap * gap;
      }
      nearest = distance < best ? c : nearest;
      best = distance < best ? distance : best;
    }
    label[p] = nearest;
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(40000, 64, 48) {
  double *points = doubles(n * p), *centres = doubles(m * p);
  int *label = ints(n, 0, 9);
  RUN(assign(n, m, p, points, centres, label));
}
#endif
