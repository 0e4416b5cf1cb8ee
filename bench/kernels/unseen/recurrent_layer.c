/* A recurrent network with a clipped activation, run over a batch of sequences. */
void recur(int steps, int batch, int units, const float *w, const float *input, float *state) {
  for (int t = 1; t < steps; t++)
    for (int b = 0; b < batch; b++)
      for (int u = 0; u < units; u++) {
        float sum = input[(t * batch + b) * units + u];
        for (int k = 0; k < units; k++)
          sum += w[u * units + k] * state[((t - 1) * batch + b) * units + k];
        state[(t * batch + b) * units + u] = sum > 1 ? 1 : sum < -1 ? -1 : sum;
      }
}

#ifdef DRIVER
#include "driver.h"
BENCH(40, 64, 320) {
  float *w = floats(p * p), *input = floats(n * m * p), *state = floats(n * m * p);
  RUN(recur(n, m, p, w, input, state));
}
#endif
