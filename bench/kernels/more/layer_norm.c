/* Layer normalisation of each row. */
#include <math.h>
void normalise(int tokens, int width, const float *x, const float *gain, float *y) {
  for (int t = 0; t < tokens; t++) {
    const float *in = x + t * width;
    float *out = y + t * width;
    float mean = 0, variance = 0;
    for (int i = 0; i < width; i++)
      mean += in[i];
    mean /= width;
    for (int i = 0; i < width; i++)
      variance += (in[i] - mean) * (in[i] - mean);
    float scale = 1 / sqrtf(variance / width + 1e-5f);
    for (int i = 0; i < width; i++)
      out[i] = (in[i] - mean) * scale * gain[i];
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(4000, 1024, 8) {
  float *x = floats(n * m), *gain = floats(m), *y = floats(n * m);
  NEED(m);
  RUN(for (int pass = 0; pass < p; pass++) normalise(n, m, x, gain, y));
}
#endif
