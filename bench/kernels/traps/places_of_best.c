/* A block under a test of data may change what the test reads, and its assignments may read each other. */
void first_and_last(int n, int m, const int *a, int *first, int *last) {
  for (int j = 0; j < m; j++) {
    int low = 9, high = 0, at = -1, to = -1;
    for (int i = 0; i < n; i++) {
      if (a[i * m + j] < low) { low = a[i * m + j]; at = i; }
      if (a[i * m + j] >= high) { to = i; high = a[i * m + j]; }
    }
    first[j] = at;
    last[j] = to;
  }
}

void runner_up(int n, int m, const float *a, float *out) {
  for (int j = 0; j < m; j++) {
    float best = -2, second = -2, margin = 0, twice = 0;
    for (int i = 0; i < n; i++)
      if (a[i * m + j] > best) { second = best; best = a[i * m + j]; margin += 1; }
    for (int i = 0; i < n; i++)
      if (a[i * m + j] < best) { best = a[i * m + j]; twice = 2 * best; }
    out[j] = second + margin + twice;
  }
}

void closing_in(int n, int m, const int *a, int *out) {
  for (int j = 0; j < m; j++) {
    int low = 0, high = 99, count = 0;
    for (int i = 0; i < n; i++)
      if (low + a[i * m + j] < high) { low += 3; high -= 2; count++; }
    out[j] = low * 100 + high + count;
  }
}

int shares(int n, int m, const int *a, int *out) {
  int last = -1;
  for (int j = 0; j < m; j++) {
    int sum = 0, count = 0;
    for (int i = 0; i < n; i++)
      if (a[i * m + j]) { count++; sum += 1000 / a[i * m + j] + count; last = j; }
    out[j] = sum;
  }
  return last;
}

#ifdef DRIVER
#include "driver.h"
TRAP(130, 140, 0) {
  int *a = ints(n * m, 0, 9), *first = ints(m, 0, 9), *last = ints(m, 0, 9);
  float *x = floats(n * m), *y = floats(m);
  RUN(first_and_last(n, m, a, first, last));
  RUN(runner_up(n, m, x, y));
  RUN(closing_in(n, m, a, first));
  KEEP(shares(n, m, a, last));
}
#endif
