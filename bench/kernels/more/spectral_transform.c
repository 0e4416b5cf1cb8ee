/* Each line of a 3-D field moved to another basis, through one scratch line. */
void transform(int nz, int ny, int nx, double field[nz][ny][nx], double basis[nx][nx], double line[nx]) {
  int z, y, to, from;
  for (z = 0; z < nz; z++)
    for (y = 0; y < ny; y++) {
      for (to = 0; to < nx; to++) {
        line[to] = 0.0;
        for (from = 0; from < nx; from++)
          line[to] += field[z][y][from] * basis[from][to];
      }
      for (to = 0; to < nx; to++)
        field[z][y][to] = line[to];
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(130, 140, 150) {
  NEED(n && m && p);
  void *field = doubles(n * m * p), *basis = doubles(p * p), *line = doubles(p);
  RUN(transform(n, m, p, field, basis, line));
}
#endif
