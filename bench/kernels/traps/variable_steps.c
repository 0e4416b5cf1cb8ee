/* A step that is a variable may be zero, negative, or so large that the counter wraps round. */
#include <math.h>
#include <stddef.h>
void pool(int h, int w, int step, int columns, const float *in, float *out) {
  for (int y = 0; y + 2 <= h; y += step)
    for (int x = 0; x + 2 <= w; x += step)
      for (int k = 0; k < 2; k++) out[y / step * columns + x / step] += in[(y + k) * w + x + k];
}

int gather(size_t n, size_t m, size_t step, const double *in, double *out) {
  size_t i, j = 77, at = 0;
  for (j = 1; j < m; j += step)
    for (i = 0; i < n; i++) out[at++] = in[i * m + j];
  return (int)(j + at);
}

unsigned wrapping(unsigned first, unsigned end, unsigned step, int n, int *a) {
  unsigned i;
  int row = 0;
  for (i = first; i < end; i += step, row++)
    for (int j = 0; j < n; j++) a[row * n + j] += (int)(i >> 24) + j;
  return i;
}

int unentered(int first, int end, int step, int n, int *a) {
  int i;
  for (i = first; i <= end; i += step)
    for (int j = 0; j < n; j++) a[j] += i;
  return i;
}

/* The step of a loop that is not entered is not evaluated. */
int doubled(int end, int step, double square, int n, int *a) {
  int i, at = 0, root = 0;
  for (i = 0; i < end; i += 2 * step, at += 1 << step, root += (int)sqrt(square))
    for (int j = 0; j < n; j++) a[j] += i;
  return i + at + root;
}

void ends(int end, int step, int n, int *a, int *last) {
  for (int j = 0; j < n; j++) {
    int i;
    for (i = 0; i < end; i += 2 * step) a[j] += i;
    last[j] = i;
  }
}

void wide_ends(int end, long step, int side, int n, int *a, long *last) {
  for (int j = 0; j < n; j++) {
    long at = 0;
    int volume = 0, half = 0;
    for (int i = 0; i < end; i++, at += step * step, volume += side * side * side, half += side * side / 2) a[j] += i;
    last[j] = at + volume + half;
  }
}

unsigned long backward(unsigned long end, unsigned long step, int n, int *a) {
  unsigned long i;
  for (i = 0; i < end; i -= step)
    for (int j = 0; j < n; j++) a[j] += 1;
  return i;
}

void narrow(int step, int n, int *a) {
  for (unsigned char i = 0; i < 250; i += step)
    for (int j = 0; j < n; j++) a[j] += i;
}

#ifdef DRIVER
#include "driver.h"
TRAP(130, 140, 0) {
  for (int step = 1; step < 4; step++) {
    RUN(pool(n, m, step, m, floats(n * m), floats(n * m)));
    RUN(pool(n, m, step, 1, floats(n * m), floats(n + m)));
    KEEP(gather(n, m, step, doubles(n * m), doubles(n * m)));
    KEEP(unentered(-3, m, step, n, ints(n, 0, 9)));
  }
  KEEP(gather(n, m, (size_t)1 << 63, doubles(n * m), doubles(n * m)));
  KEEP(wrapping(3, 900, 200, n, ints(8 * n, 0, 9)));
  KEEP(wrapping(0, 0xd0000000u, 0x60000000u, n, ints(8 * n, 0, 9)));
  KEEP(wrapping(5, 9, -2u, n, ints(8 * n, 0, 9)));
  KEEP(unentered(m + 1, m, 0, n, ints(n, 0, 9)));
  KEEP(unentered(m + 1, m, -1, n, ints(n, 0, 9)));
  KEEP(doubled(m, 2, 9, n, ints(n, 0, 9)));
  KEEP(doubled(0, INT_MAX, -1, n, ints(n, 0, 9)));
  RUN(ends(m, 1, n, ints(n, 0, 9), ints(n, 0, 9)));
  RUN(ends(0, INT_MAX, n, ints(n, 0, 9), ints(n, 0, 9)));
  RUN(wide_ends(m, -7, 3, n, ints(n, 0, 9), longs(n, 0, 9)));
  RUN(wide_ends(0, LONG_MAX, INT_MAX, n, ints(n, 0, 9), longs(n, 0, 9)));
  KEEP(backward(5, 1UL << 63, n, ints(n, 0, 9)));
  KEEP(backward(m, -3UL, n, ints(n, 0, 9)));
  RUN(narrow(7, n, ints(n, 0, 9)));
  RUN(narrow(31, n, ints(n, 0, 9)));
}
#endif
