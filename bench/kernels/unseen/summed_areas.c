/* The integral image, and the sum of each 16 by 16 box from it. */
void boxes(int height, int width, const unsigned char *image, unsigned *table, unsigned *box) {
  for (int y = 1; y < height; y++) {
    unsigned row = 0;
    for (int x = 0; x < width; x++) {
      row += image[y * width + x];
      table[y * width + x] = table[(y - 1) * width + x] + row;
    }
  }
  for (int y = 16; y < height; y++)
    for (int x = 16; x < width; x++)
      box[y * width + x] = table[y * width + x] - table[(y - 16) * width + x] -
                           table[y * width + x - 16] + table[(y - 16) * width + x - 16];
}

#ifdef DRIVER
#include "driver.h"
BENCH(2000, 2100, 6) {
  unsigned char *image = bytes(n * m);
  unsigned *table = ints(n * m, 0, 9), *box = ints(n * m, 0, 9);
  RUN(for (int pass = 0; pass < p; pass++) boxes(n, m, image, table, box));
}
#endif
