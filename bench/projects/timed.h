/* What the drivers of real projects share. Each prints a line for each job: its name, the least CPU
   time of three runs, and a hash of its result. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static unsigned long hash(const void *data, size_t size) {
  unsigned long sum = 0;
  for (size_t i = 0; i < size; i++) sum = sum * 1000003 + ((const unsigned char *)data)[i];
  return sum;
}

#define TIMED(name, prepare, work, result, size) do { \
    double least = 1e9; \
    for (int run = 0; run < 3; run++) { \
      prepare; \
      clock_t start = clock(); \
      work; \
      double seconds = (double)(clock() - start) / CLOCKS_PER_SEC; \
      least = seconds < least ? seconds : least; \
    } \
    printf("%s %.6f %lx\n", name, least, hash(result, size)); \
  } while (0)
