/* Everything that other -D options may change is confirmed when the output is compiled. */
#include <limits.h>

#ifndef SIDE
#define SIDE 8
#endif
#ifdef SINGLE
typedef float real;
#else
typedef double real;
#endif
#ifndef NO_LAG
static int lag = 1;
#define LAG lag
#else
#define LAG 0
#endif
#define CAPPED(x) ((x) < LONG_MAX ? (x) : LONG_MAX)
enum { FIRST = 1 };
typedef struct { int count; real weight; } entry;

void smooth(real a[SIDE][SIDE], real scale, const entry *entries, int mz_taken) {
  for (int i = FIRST; i < CAPPED(SIDE); i++)
    a[i][LAG] = scale * entries[i].weight + mz_taken + INT_MAX;
}
