/* A structure may be copied onto the way to itself, and later options may give it other members. */
typedef struct { double re, im; } complex;
struct link { int next, value; };
#ifdef WIDE
struct cell { float x, y; short z, w; };
#else
struct cell { float x, y; };
#endif

/* On a full rectangle, gcc 12 at -O3 jams these loops even where `to` is `from`, with or without Motzkin. */
void flip(int n, int m, complex *to, const complex *from) {
  for (int i = 0; i < n; i++)
    for (int j = i / 8; j < m; j++) {
      complex z = from[i * m + j];
      z.im = -z.im;
      to[j * n + i] = z;
    }
}

void chase(int n, struct link *restrict links) {
  for (int i = 0; i < n; i++) links[0] = links[links[0].next];
}

void spread(int n, int m, struct cell *cells) {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) cells[i * m + j] = cells[(i - 1) * m + j];
}

#ifdef DRIVER
#include "driver.h"
/* check-kernels: later -D WIDE */
TRAP(130, 140, 0) {
  NEED(n && m);
  complex *z = doubles(2 * n * m);
  RUN(flip(n, m, doubles(2 * n * m), z));
  RUN(flip(n, m, z, z));
  RUN(chase(n, ints(2 * m, 0, m - 1)));
  RUN(spread(n, m, floats(3 * n * m)));
}
#endif
