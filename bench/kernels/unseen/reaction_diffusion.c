/* Two chemicals that spread and react on a plate, with buffers that take turns. */
void react(int steps, int n, int m, float u[2][n][m], float v[2][n][m]) {
  for (int t = 0; t < steps; t++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < m - 1; x++) {
        int now = t % 2, next = (t + 1) % 2;
        float a = u[now][y][x], b = v[now][y][x];
        float da = u[now][y - 1][x] + u[now][y + 1][x] + u[now][y][x - 1] + u[now][y][x + 1] - 4 * a;
        float db = v[now][y - 1][x] + v[now][y + 1][x] + v[now][y][x - 1] + v[now][y][x + 1] - 4 * b;
        u[next][y][x] = a + 0.16f * da - 0.1f * a * b * b + 0.03f * (1 - a);
        v[next][y][x] = b + 0.08f * db + 0.1f * a * b * b - 0.09f * b;
      }
}

#ifdef DRIVER
#include "driver.h"
BENCH(1500, 1600, 40) {
  NEED(n && m);
  void *u = floats_in(2 * n * m, 0.2, 1), *v = floats_in(2 * n * m, 0.2, 1);
  RUN(react(p, n, m, u, v));
}
#endif
