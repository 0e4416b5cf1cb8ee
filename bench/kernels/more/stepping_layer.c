/* A convolution whose loops step by the stride, and that fills its output in order. */
void convolve(int n_out, int n_in, int h, int w, int k, int stride, const float *in,
              const float *filter, float *out) {
  for (int o = 0; o < n_out; o++)
    for (int y = 0; y + k <= h; y += stride)
      for (int x = 0; x + k <= w; x += stride) {
        float sum = 0;
        for (int c = 0; c < n_in; c++)
          for (int p = 0; p < k; p++)
            for (int q = 0; q < k; q++)
              sum += in[(c * h + y + p) * w + x + q] * filter[((o * n_in + c) * k + p) * k + q];
        *out++ = sum;
      }
}

#ifdef DRIVER
#include "driver.h"
BENCH(159, 176, 48) {
  long k = 3, stride = 1 + (n + 1) % 3, h = n + k - 1, w = m + k - 1;
  float *in = floats(p * h * w), *filter = floats(p * p * k * k), *out = floats(p * n * m);
  RUN(convolve(p, p, h, w, k, stride, in, filter, out));
}
#endif
