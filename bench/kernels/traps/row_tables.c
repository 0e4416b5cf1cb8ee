/* Rows behind a table may rise, fall, interleave, repeat or overlap, and entries that are not read may be absent. */
void relax(int n, int m, double **to, double **from, double *last) {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) {
      double *above = to[i - 1];
      to[i][j] = 0.5 * above[j] + from[i][j] + last[j];
    }
}

void clip(int n, int m, float **rows, const int *wanted) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      if (wanted[i]) rows[i][j] *= 2;
}

void eliminate(int n, double **a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++)
      for (int j = k + 1; j < n; j++)
        a[i][j] -= 0.01 * a[i][k] * a[k][j];
}

#ifdef DRIVER
#include "driver.h"
static double **rows_of(long n, double *data, long step) {
  double **rows = unhashed(n * sizeof *rows);
  for (long i = 0; i < n; i++)
    rows[i] = data + i * step;
  return rows;
}
TRAP(130, 140, 0) {
  NEED(n && m);
  double *x = doubles(2 * n * m), *y = doubles(n * m), *last = doubles(m), *z = doubles(n * n);
  double **from = rows_of(n, y, m);
  RUN(relax(n, m, rows_of(n, x, m), from, last));
  RUN(relax(n, m, rows_of(n, x + (n - 1) * m, -m), from, last));
  RUN(relax(n, m, rows_of(n, x, 2 * m), rows_of(n, x + m, 2 * m), last));
  RUN(relax(n, m, rows_of(n, x, 2 * m), rows_of(n, x + m - 1, 2 * m), last));
  RUN(relax(n, m, rows_of(n, x, m - 1), from, last));
  RUN(relax(n, m, rows_of(n, x + (n - 1) * m, 1 - m), from, last));
  RUN(relax(n, m, rows_of(n, x, m), from, x + (n - 1) * m));
  RUN(relax(n, m, rows_of(n, x, m), rows_of(n, y, 0), last));
  RUN(relax(n, 0, 0, 0, 0));
  RUN(relax(1, m, 0, 0, 0));
  from[0] = 0;
  from[n / 2] = x + (n - 1) * m;
  RUN(relax(n, m, rows_of(n, x, m), from, last));

  double **a = rows_of(n, z, n);
  RUN(eliminate(n, a));
  a[0] = a[n - 1];
  RUN(eliminate(n, a));
  RUN(clip(n, m, 0, ints(n, 0, 0)));
}
#endif
