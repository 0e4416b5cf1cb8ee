/* Scattered readings spread over a map, weighted by the inverse square of their distance. */
struct reading {
  float x, y, value;
};
void spread(int rows, int columns, int count, const struct reading *r, float *map) {
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      float total = 0, weights = 1e-3f;
      for (int i = 0; i < count; i++) {
        float dx = r[i].x - x, dy = r[i].y - y;
        float weight = 1 / (dx * dx + dy * dy + 1);
        total += weight * r[i].value;
        weights += weight;
      }
      map[y * columns + x] = total / weights;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(400, 500, 400) {
  struct reading *r = floats_in(3 * p, 0, 400);
  float *map = floats(n * m);
  RUN(spread(n, m, p, r, map));
}
#endif
