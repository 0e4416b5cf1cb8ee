/* A loop that is skipped where a factor is zero keeps NaNs and signs of zero out, and may not touch its arrays. */
void update(int n, int m, int p, double alpha, const double *a, const double *b, double *c) {
  for (int k = 0; k < p; k++)
    for (int i = 0; i < n; i++) {
      const double factor = alpha * a[i * p + k];
      if (factor != 0.0)
        for (int j = 0; j < m; j++) c[i * m + j] += factor * b[k * m + j];
    }
}

/* Each row may make a later test fail. */
void eliminate(int n, double *a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      if (a[i * n + k] == 0) continue;
      for (int j = k + 1; j < n; j++) a[i * n + j] *= a[k * n + j] > 0;
    }
}

struct vector { int length; float *data; };

/* `x` is null if all weights are zero. */
void gather(int n, int m, const float *weights, const struct vector *x, float *y) {
  for (int i = n; i-- > 0;)
    if (weights[2 * i] != 0 || weights[2 * i + 1] != 0)
      for (int j = 0; j < m; j++) y[j * n + i] += x->data[j];
}

void spread(unsigned n, unsigned m, const float *weights, float *y) {
  for (unsigned i = 1; i < n; i += 2)
    if (i % 3 && m > 1)
      if (weights[i - 1] != 0)
        for (unsigned j = 0; j < m; j++) y[j * n + i] += 1;
}

struct pair { float first, second; };

void stripe(int n, int m, const float *weights, struct pair *pairs) {
  for (int i = 0; i < n; i++)
    if (weights[i] != 0)
      for (int j = 0; j < m; j++) pairs[j * n + i].second += 1;
}

#ifdef DRIVER
#include "driver.h"
TRAP(70, 90, 60) {
  NEED(n && m && p);
  double *a = doubles_in(n * p + n * m, 1, 2), *b = doubles(p * m), *c = doubles(n * m);
  RUN(update(n, m, p, 0.5, a, b, c));
  RUN(update(n, m, p, 0, a, 0, 0));
  RUN(update(n, m, p, 0.5, a, b, a));
  b[p * m - 1] = __builtin_inf();
  a[n * p - 1] = 0;
  RUN(update(n, m, p, 0.5, a, b, c));
  RUN(eliminate(n, doubles(n * n)));
  float *weights = floats_in(2 * n * m, 1, 2), *y = floats(n * m);
  RUN(gather(n, m, weights, &(struct vector){m, floats(m)}, y));
  RUN(gather(n, m, floats_in(2 * n, 0, 0), 0, y));
  RUN(stripe(n, m, weights, floats(2 * n * m)));
  RUN(stripe(n, m, floats_in(n, 0, 0), 0));
  RUN(stripe(n, 0, weights, 0));
  RUN(spread(n, m, weights, y));
  weights[n / 4 * 2] = 0;
  RUN(spread(n, m, weights, y));
  for (long i = 0; i < n * m; i++) weights[i] = -1;
  RUN(spread(n, m, weights + 1, weights));
}
#endif
