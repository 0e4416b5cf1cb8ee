/* A branch that reports an error or leaves may be taken, after some stores and before a load that would fault. */
#include <assert.h>
#include <setjmp.h>
struct matrix { int rows, columns; double *data; };
extern void complain(const char *file, int line);
extern _Noreturn void fail(int row);

static double *at(const struct matrix *m, int i, int j) {
  if (i >= m->rows || j >= m->columns) fail(i);
  return &m->data[i * m->columns + j];
}

void flip(int n, int m, struct matrix *to, const struct matrix *from) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) *at(to, i, j) += *at(from, j, i);
}

int bounded(int n, int m, int room, int loud, double *a) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      if (i + j >= room) return i;
      if (loud) complain(__FILE__, __LINE__);
      assert(i < n);
      a[i * m + j] += __builtin_fabs(a[i * m + j]) + 1;
    }
  return -1;
}

void late(int n, int m, int valid, const int *count, double *a) {
  for (int j = 0; j < m; j++) {
    do { if (!valid) goto out; } while (0);
    for (int i = 0; i < *count; i++) a[i * m + j] *= 2;
  }
out:
  a[0] += n;
}

#ifdef DRIVER
#include "driver.h"
static jmp_buf caught;
static long heard;
void complain(const char *file, int line) { heard += line; }
void fail(int row) { heard += row + 1, longjmp(caught, 1); }
static void try_flip(int n, int m, struct matrix to, struct matrix from) {
  if (!setjmp(caught)) flip(n, m, &to, &from);
}
TRAP(130, 140, 0) {
  NEED(n && m);
  double *a = doubles(n * m), *b = doubles(n * m);
  int count = n;
  heard = 0;
  WATCH(heard);
  RUN(try_flip(n, m, (struct matrix){n, m, a}, (struct matrix){m, n, b}));
  RUN(try_flip(n, m, (struct matrix){n - 1, m, a}, (struct matrix){m, n, b}));
  RUN(try_flip(n, m, (struct matrix){n, m, a}, (struct matrix){m - 1, n, b}));
  RUN(try_flip(n, m, (struct matrix){0, m, 0}, (struct matrix){m, n, b}));
  KEEP(bounded(n, m, n + m - 1, 0, a));
  KEEP(bounded(n, m, n + m - 2, 0, a));
  KEEP(bounded(n, m, n + m, 1, a));
  RUN(late(n, m, 1, &count, a));
  RUN(late(n, m, 0, 0, a));
}
#endif
