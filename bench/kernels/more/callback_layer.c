/* A dense layer of a neural network, whose activation is behind a pointer. */
struct layer { int n_in, n_out; const float *weights; float (*activate)(float); };

static float rectified(float x) { return x > 0 ? x : 0; }
static float leaky(float x) { return x > 0 ? x : 0.125f * x; }
float (*const activations[])(float) = {rectified, leaky};

void callback_layer(const struct layer *layer, int n_rows, const float *x, float *y) {
  for (int i = 0; i < n_rows; i++)
    for (int j = 0; j < layer->n_out; j++) {
      float sum = 0;
      for (int k = 0; k < layer->n_in; k++) sum += x[i * layer->n_in + k] * layer->weights[k * layer->n_out + j];
      y[i * layer->n_out + j] = layer->activate(sum);
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(500, 520, 480) {
  float *x = floats(n * p), *y = floats(n * m);
  struct layer layer = {p, m, floats(p * m), activations[1]};
  RUN(callback_layer(&layer, n, x, y));
}
#endif
