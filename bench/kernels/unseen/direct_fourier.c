/* A discrete Fourier transform of many signals, from tables of sines and cosines. */
void fourier(int signals, int length, const float *cosine, const float *sine, const float *x,
             float *real, float *imaginary) {
  for (int s = 0; s < signals; s++)
    for (int f = 0; f < length; f++) {
      float re = 0, im = 0;
      for (int t = 0; t < length; t++) {
        re += x[s * length + t] * cosine[f * length + t];
        im -= x[s * length + t] * sine[f * length + t];
      }
      real[s * length + f] = re;
      imaginary[s * length + f] = im;
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(640, 600, 0) {
  float *c = floats(m * m), *s = floats(m * m), *x = floats(n * m);
  float *re = floats(n * m), *im = floats(n * m);
  RUN(fourier(n, m, c, s, x, re, im));
}
#endif
