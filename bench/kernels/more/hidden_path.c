/* The scores of the most likely paths through a hidden Markov model. */
void decode(int steps, int states, float score[steps][states], float move[states][states],
            float emit[steps][states]) {
  for (int t = 1; t < steps; t++)
    for (int to = 0; to < states; to++) {
      float best = -1e30f;
      for (int from = 0; from < states; from++) {
        float candidate = score[t - 1][from] + move[from][to];
        if (candidate > best)
          best = candidate;
      }
      score[t][to] = best + emit[t][to];
    }
}

#ifdef DRIVER
#include "driver.h"
BENCH(400, 600, 0) {
  NEED(n && m);
  void *score = floats(m * n), *move = floats(n * n), *emit = floats(m * n);
  RUN(decode(m, n, score, move, emit));
}
#endif
