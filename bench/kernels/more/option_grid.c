/* Many options priced on binomial trees, each rolled back in place. */
void roll_back(int options, int depth, double value[options][depth + 1], const double *up) {
  for (int o = 0; o < options; o++)
    for (int level = depth; level > 0; level--)
      for (int node = 0; node < level; node++)
        value[o][node] = 0.999 * (up[o] * value[o][node + 1] + (1 - up[o]) * value[o][node]);
}

#ifdef DRIVER
#include "driver.h"
BENCH(2000, 20000, 0) {
  NEED(n && m);
  void *value = doubles(m * (n / 10 + 1)), *up = doubles_in(m, 0.4, 0.6);
  RUN(roll_back(m, n / 10, value, up));
}
#endif
