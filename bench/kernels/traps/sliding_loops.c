/* Loops that move with outer counters: tiles that order matters in, a ragged last tile, a band, and counters read afterwards. */
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))

int slide(int n, int m, double *a, double *b) {
  int i = -1, j = -2;
  for (int ii = 1; ii < n; ii += 16)
    for (int jj = 0; jj < m - 1; jj += 32)
      for (j = jj; j < MIN(jj + 32, m - 1); j++)
        for (i = ii; i < MIN(ii + 16, n); i++)
          a[i * m + j] = 0.5 * a[(i - 1) * m + j + 1] + b[i * m + j];
  int after_tiles = 1000 * i + j;
  for (int k = 0; k < m; k++)
    for (int r = 0; r < n; r++)
      for (i = MIN(r + 2, n - 1); i >= MAX(r - 3, 0); i--)
        b[r * m + k] = 0.25 * b[r * m + k] + a[i * m + k];
  return after_tiles - 7 * i;
}

#ifdef DRIVER
#include "driver.h"
TRAP(300, 311, 0) {
  double *a = doubles(n * m + 1), *b = doubles(n * m);
  KEEP(slide(n, m, a, b));
  KEEP(slide(n, m, a + 1, a));
}
#endif
