/* The squared error of an 8-bit patch at every position of an image. */
void match(int rows, int cols, int side, const unsigned char *image, const unsigned char *patch, int *error) {
  int pitch = cols + side;
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < cols; ++x) {
      int total = 0;
      for (int v = 0; v < side; ++v)
        for (int u = 0; u < side; ++u) {
          int gap = image[(y + v) * pitch + x + u] - patch[v * side + u];
          total += gap * gap;
        }
      error[y * cols + x] = total;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(500, 600, 16) {
  void *image = bytes((n + p) * (m + p)), *patch = bytes(p * p), *error = ints(n * m, 0, 9);
  RUN(match(n, m, p, image, patch, error));
}
#endif
