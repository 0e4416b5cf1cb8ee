/* A finite impulse response filter, with while loops. */
#include <stddef.h>
void filter(float *out, const float *signal, size_t length, const float *taps, size_t order) {
  size_t t = 0;
  while (t < length) {
    float sum = 0;
    size_t k = 0;
    while (k < order) {
      sum += taps[k] * signal[t + k];
      k++;
    }
    out[t++] = sum;
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(1000000, 200, 0) {
  float *signal = floats(n + m), *taps = floats(m), *out = floats(n);
  RUN(filter(out, signal, n, taps, m));
}
#endif
