/* The mean of each square of 8 by 8 pixels. */
void means(int rows, int cols, const float *image, float *mean) {
  for (int y = 0; y < 8 * rows; y += 8)
    for (int x = 0; x < 8 * cols; x += 8) {
      float sum = 0;
      for (int v = y; v < y + 8; v++)
        for (int u = x; u < x + 8; u++)
          sum += image[v * 8 * cols + u];
      mean[y / 8 * cols + x / 8] = sum / 64;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(200, 240) {
  void *image = floats(64 * n * m), *mean = floats(n * m);
  RUN(means(n, m, image, mean));
}
#endif
