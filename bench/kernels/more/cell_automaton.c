/* The game of life, copied back after each generation. */
void evolve(int generations, int h, int w, int now[h][w], int next[h][w]) {
  for (int g = 0; g < generations; g++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++) {
        int near = now[y - 1][x - 1] + now[y - 1][x] + now[y - 1][x + 1] + now[y][x - 1] + now[y][x + 1] +
                   now[y + 1][x - 1] + now[y + 1][x] + now[y + 1][x + 1];
        next[y][x] = (near == 3) | ((near == 2) & now[y][x]);
      }
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        now[y][x] = next[y][x];
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(2000, 2200, 40) {
  NEED(n && m);
  void *now = ints(n * m, 0, 1), *next = ints(n * m, 0, 1);
  RUN(evolve(p, n, m, now, next));
}
#endif
