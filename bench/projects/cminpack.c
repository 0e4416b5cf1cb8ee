/* Broyden's tridiagonal function with 400 unknowns, solved by cminpack in two ways. */
#include "cminpack.h"
#include "timed.h"

enum { N = 400, N_WORK = 2 * N * N + 16 * N };
static double x[N], f[N], work[N_WORK];
static int pivots[N];

static int broyden(void *unused, int n, const double *x, double *f, int flag) {
  for (int i = 0; i < n; i++)
    f[i] = (3 - 2 * x[i]) * x[i] - (i > 0 ? x[i - 1] : 0) - 2 * (i + 1 < n ? x[i + 1] : 0) + 1;
  return 0;
}

static int residuals(void *unused, int m, int n, const double *x, double *f, int flag) {
  return broyden(unused, n, x, f, flag);
}

static void guess(void) {
  for (int i = 0; i < N; i++) x[i] = -1;
}

int main(void) {
  TIMED("hybrd1", guess(), hybrd1(broyden, 0, N, x, f, 1e-10, work, N_WORK), x, sizeof x);
  TIMED("lmdif1", guess(), lmdif1(residuals, 0, N, N, x, f, 1e-10, pivots, work, N_WORK), x, sizeof x);
  return 0;
}
