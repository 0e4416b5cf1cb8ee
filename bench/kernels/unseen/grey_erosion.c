/* The least value in each 7 by 7 window of an 8-bit image. */
#include <stddef.h>
#include <stdint.h>
void erode(size_t height, size_t width, const uint8_t *in, uint8_t *out) {
  for (size_t y = 3; y + 3 < height; y++)
    for (size_t x = 3; x + 3 < width; x++) {
      uint8_t least = 255;
      for (size_t v = y - 3; v <= y + 3; v++)
        for (size_t u = x - 3; u <= x + 3; u++)
          if (in[v * width + u] < least)
            least = in[v * width + u];
      out[y * width + x] = least;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(2000, 2200, 0) {
  uint8_t *in = bytes(n * m), *out = bytes(n * m);
  RUN(erode(n, m, in, out));
}
#endif
