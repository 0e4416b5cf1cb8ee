/* Gravity between all pairs of bodies, with vectors as structures that are passed by value. */
#include <math.h>
typedef struct { float x, y, z; } vector;

static inline vector minus(vector a, vector b) { return (vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline vector plus(vector a, vector b) { return (vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline vector scaled(vector a, float by) { return (vector){a.x * by, a.y * by, a.z * by}; }
static inline float dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

void body_forces(int n, const vector *places, const float *masses, vector *forces) {
  for (int i = 0; i < n; i++) {
    vector total = {0};
    for (int j = 0; j < n; j++) {
      vector way = minus(places[j], places[i]);
      float square = dot(way, way) + 0.01f;
      total = plus(total, scaled(way, masses[j] / (square * sqrtf(square))));
    }
    forces[i] = total;
  }
}

#ifdef DRIVER
#include "driver.h"
BENCH(6000, 0, 0) {
  vector *places = floats(3 * n), *forces = floats(3 * n);
  float *masses = floats_in(n, 1, 2);
  RUN(body_forces(n, places, masses, forces));
}
#endif
