/* memset, memcpy and memmove count bytes, touch objects of any type, and memmove's ranges may overlap. */
#include <string.h>
void product(int n, int m, size_t row_bytes, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++) {
    memset(c + i * m, 0, row_bytes);
    for (int k = 0; k < n; k++)
      for (int j = 0; j < m; j++) c[i * m + j] += a[i * n + k] * b[k * m + j];
  }
}

void smooth(int steps, int n, float *now, float *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) next[i] = (now[i - 1] + now[i + 1]) / 2;
    memcpy(now, next, n * sizeof *now);
  }
}

void scroll(int n, int m, short *to, short *from) {
  for (int i = 0; i < n; i++) memmove(to + i * m, from + i * m, m * sizeof(short));
}

void delay(int n, int m, int *line, int *out) {
  for (int i = 0; i < n; i++) {
    memmove(line + 1, line, (m - 1) * sizeof(int));
    line[0] = i;
    for (int j = 0; j < m; j++) out[j] += line[j];
  }
}

void stripes(int n, int m, unsigned char *image, int *ones) {
  for (int i = 0; i < n; i++) memset(image + i * m, 250 + i, m);
  for (int i = 0; i < n; i++) memset(ones + i * m, 1, m * sizeof(int));
}

long punned(int n, long *bits) {
  double *values = (double *)bits;
  bits[0] = 7;
  for (int i = 0; i < n; i++) memset(values + i, 0, sizeof(double));
  return bits[0];
}

struct pair { double re, im; };
struct point { float x, y, z; };

void project(int n, int m, size_t row_bytes, const double *a, const struct pair *b, struct pair *c) {
  for (int i = 0; i < n; i++) {
    memset(c + i * m, 0, row_bytes);
    for (int k = 0; k < n; k++)
      for (int j = 0; j < m; j++) c[i * m + j].im += a[i * n + k] * b[k * m + j].re;
  }
}

void carry(int n, int m, size_t row_bytes, struct point *to, struct point *from) {
  for (int i = 0; i < n; i++) memmove(to + i * m, from + i * m, row_bytes);
}

static void copy(void *to, const void *from, size_t size) { memmove(to, from, size); }

void untyped(int n, int m, int *to, int *from) {
  for (int i = 0; i < n; i++) copy(to + i * m, from + i * m, m * sizeof(int) - 1);
}

#ifdef DRIVER
#include "driver.h"
TRAP(130, 140, 0) {
  NEED(n && m);
  double *a = doubles(n * n), *b = doubles(n * m), *c = doubles(n * m);
  short *rows = shorts(n * m + 1, -99, 99);
  RUN(product(n, m, 8 * m, a, b, c));
  RUN(product(n, m, 8 * m - 3, a, b, c));
  RUN(product(n, m, 8 * m - 8, a, b, c));
  RUN(smooth(m, n, floats(n), floats(n)));
  RUN(scroll(n, m, shorts(n * m, 0, 9), rows));
  RUN(scroll(n, m, rows + 1, rows));
  RUN(scroll(n, m, rows, rows + 1));
  RUN(delay(n, m, ints(m, 0, 9), ints(m, 0, 9)));
  RUN(stripes(n, m, bytes(n * m), ints(n * m, 0, 9)));
  struct pair *pairs = (struct pair *)doubles(2 * n * m), *sums = (struct pair *)doubles(2 * n * m);
  RUN(project(n, m, 16 * m, a, pairs, sums));
  RUN(project(n, m, 16 * m - 8, a, pairs, sums));
  float *cloud = floats(3 * n * m + 3);
  struct point *points = (struct point *)cloud;
  RUN(carry(n, m, 12 * m, (struct point *)floats(3 * n * m), points));
  RUN(carry(n, m, 12 * m - 4, (struct point *)floats(3 * n * m), points));
  RUN(carry(n, m, 12 * m, (struct point *)(cloud + 1), points));
  RUN(carry(n, m, 12 * m, points, points + 1));
  int *words = ints(n * m + 1, -9999, 9999);
  RUN(untyped(n, m, ints(n * m, 0, 9), words));
  RUN(untyped(n, m, words + 1, words));
  KEEP(punned(n, longs(n, 1, 9)));
}
#endif
