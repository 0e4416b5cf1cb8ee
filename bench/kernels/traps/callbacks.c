/* A pointer may lead to a function of this file, to another one, or to a different one in each call. */
typedef double (*shaper)(double);
struct stage { int n, m; shaper shape; };

static double halved(double x) { return 0.5 * x; }
static double clipped(double x) { return x > 0.25 ? 0.25 : x; }
static void (*visit)(double *);
static void add_one(double *x) { *x += 1; }
static void add_two(double *x) { *x += 2, visit = add_one; }
const shaper shapers[] = {halved, clipped};

void apply(int n, int m, double *a, shaper shape) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i * m + j] += (*shape)(a[i * m + j]);
}

void run(const struct stage *stage, double *a) {
  for (int j = 0; j < stage->m; j++)
    for (int i = 0; i < stage->n; i++) a[i * stage->m + j] = stage->shape(a[i * stage->m + j] + i);
}

void alternate(int n, int m, double *a) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i * m + j] += shapers[(i + j) & 1](a[i * m + j]);
}

void hand_over(int n, int m, double *a) {
  visit = add_two;
  for (int j = m - 1; j >= 0; j--)
    for (int i = 0; i < n; i++) visit(&a[i * m + j]);
}

#ifdef DRIVER
#include "driver.h"
static double last;
static double chained(double x) { return last = 0.5 * last + x; }
TRAP(130, 140, 0) {
  double *a = doubles(n * m);
  const shaper all[] = {shapers[0], shapers[1], chained};
  for (int k = 0; k < 3; k++) {
    RUN(apply(n, m, a, all[k]));
    RUN(run(&(struct stage){n, m, all[k]}, a));
  }
  RUN(apply(0, m, a, 0));
  RUN(alternate(n, m, a));
  RUN(hand_over(n, m, a));
}
#endif
