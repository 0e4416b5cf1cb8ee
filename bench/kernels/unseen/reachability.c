/* The transitive closure of a directed graph, one byte for each pair. */
void close_graph(unsigned n, unsigned char reach[n][n]) {
  for (unsigned k = 0; k < n; k++)
    for (unsigned i = 0; i < n; i++)
      for (unsigned j = 0; j < n; j++)
        reach[i][j] |= reach[i][k] & reach[k][j];
}

#ifdef DRIVER
#include "driver.h"
BENCH(700, 0, 0) {
  NEED(n);
  void *reach = bytes(n * n);
  RUN(close_graph(n, reach));
}
#endif
