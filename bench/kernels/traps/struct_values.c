/* A structure that is passed, returned or built from a list is a copy, whatever happens to its source. */
typedef struct { double re, im; } complex;
typedef struct { float at[2]; complex z; } site;
typedef struct { int rows, pitch; double *data; } view;
#ifdef SWAPPED
typedef struct { float high, low; } range;
#else
typedef struct { float low, high; } range;
#endif
struct odd { struct { float v[2]; float w; }; float z; };

static complex add(complex a, complex b) { a.re += b.re; a.im += b.im; return a; }
/* Not the complex product, which gcc 12 contracts into FMA even under -ffp-contract=off. */
static complex times(complex a, complex b) {
  return (complex){.im = a.re * b.im + a.im * b.re, .re = a.re * b.re + a.im * b.im};
}
static complex after_clearing(complex z, complex *cleared) { cleared->re = 0; return z; }
static void scale(complex *z, double by) { z->re *= by; z->im *= by; }
static double *at(view v, int i, int j) { return &v.data[i * v.pitch + j]; }
static site site_of(complex z, float x) { site s = {{x}, z}; return s; }

void product(int n, int m, complex *c, const complex *a, const complex *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      complex sum = {0};
      for (int k = 0; k < m; k++) sum = add(sum, times(a[i * m + k], b[k * n + j]));
      scale(&sum, 0.5);
      c[i * n + j] = sum;
    }
}

void exchange(int n, int m, complex *z) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      complex *own = &z[i * m + j];
      *own = (complex){own->im, own->re};
      *own = own->re > 0 ? after_clearing(*own, own) : times(*own, z[j]);
    }
}

void by_columns(view to, view from, int m) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < to.rows; i++) *at(to, i, j) += site_of((complex){i, *at(from, i, j)}, j).z.im;
}

void widen(int n, int m, float *a) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      range r = {a[i * m + j], 3};
      a[i * m + j] = r.high - r.low;
    }
}

void anonymous(int n, int m, float *a) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      struct odd o = {{{i, j}}, 3};
      a[i * m + j] += o.w + 2 * o.z + o.v[1];
    }
}

void conjugate(int n, int m, complex **rows) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      rows[i][j].im = -rows[i][j].re;
      rows[i][j].re += j;
    }
}

#ifdef DRIVER
#include "driver.h"
/* check-kernels: later -D SWAPPED */
TRAP(70, 90, 0) {
  NEED(n && m);
  complex *z = doubles(2 * n * (n + m));
  RUN(product(n, m, doubles(2 * n * n), z, doubles(2 * n * m)));
  RUN(product(n, m, z, z, doubles(2 * n * m)));
  RUN(exchange(n, m, z));
  view v = {n, m, doubles(n * m + 1)}, shifted = {n, m, v.data + 1};
  RUN(by_columns(v, (view){n, m, doubles(n * m)}, m));
  RUN(by_columns(shifted, v, m));
  RUN(widen(n, m, floats(n * m)));
  RUN(anonymous(n, m, floats(n * m)));
  complex **rows = unhashed(n * sizeof *rows);
  double *block = doubles(2 * n * m);
  /* With the lesser pitch, the last member of each row is the first of the next. */
  for (long pitch = 2 * m - 1; pitch <= 2 * m; pitch++) {
    for (long i = 0; i < n; i++) rows[i] = (complex *)(block + i * pitch);
    RUN(conjugate(n, m, rows));
  }
}
#endif
