/* Times `product`, as the optimiser rewrote it, beside OpenBLAS's dgemm on one thread. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void product(int n, int m, int p, const double *a, const double *b, double *c);

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

static double *matrix(long n) {
  double *values = malloc(n * n * sizeof *values);
  if (!values)
    exit(1);
  for (long i = 0; i < n * n; i++)
    values[i] = rand() / (double)RAND_MAX - 0.5;
  return values;
}

int main(int count, char **sizes) {
  openblas_set_num_threads(1);
  printf("OpenBLAS kernel: %s\n   size  GFLOP/s  OpenBLAS  share\n", openblas_get_corename());
  for (int k = 1; k < count; k++) {
    int n = atoi(sizes[k]);
    double *a = matrix(n), *b = matrix(n), *c = matrix(n), ours = 1e9, theirs = 1e9;
    for (int repeat = 0; repeat < 5; repeat++) {
      double start = now();
      product(n, n, n, a, b, c);
      double middle = now();
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 1, c, n);
      double end = now();
      ours = middle - start < ours ? middle - start : ours;
      theirs = end - middle < theirs ? end - middle : theirs;
    }
    double work = 2e-9 * n * n * n;
    printf("%7d %8.1f %9.1f %5.0f%%\n", n, work / ours, work / theirs, 100 * theirs / ours);
    free(a), free(b), free(c);
  }
}
