/* Softened gravity between all pairs of bodies. */
#include <math.h>
void forces(int count, const float *x, const float *y, const float *z, const float *mass, float *pull) {
  for (int i = 0; i < count; i++) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float squared = dx * dx + dy * dy + dz * dz + 0.01f;
      float strength = mass[j] / (squared * sqrtf(squared));
      ax += strength * dx;
      ay += strength * dy;
      az += strength * dz;
    }
    pull[3 * i] = ax;
    pull[3 * i + 1] = ay;
    pull[3 * i + 2] = az;
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(6000, 0, 0) {
  float *x = floats(n), *y = floats(n), *z = floats(n), *mass = floats_in(n, 1, 2), *pull = floats(3 * n);
  RUN(forces(n, x, y, z, mass, pull));
}
#endif
