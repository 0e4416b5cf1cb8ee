/* What the kernels and the generated programs leave out. */
#include <math.h>
#include <stdlib.h>

static int calls;
double weights[4];

static long gcd(long a, long b) {
  calls++;
  return b == 0 ? labs(a) : gcd(b, a % b);
}

long jumps(int n, int *x) {
  long total = 0;
  int i = 0;
  do {
    if (x[i] % 3 == 0)
      continue;
    for (int type = n; type-- > 0;) {
      if (x[type] > 20)
        break;
      if (x[type] == 7)
        return total - 1;
      total += gcd(x[i] * 6, x[type] - 9);
    }
  } while (++i < n);
  return total;
}

static void bump(double *self, int by) { *self += weights[by & 3]; }

double objects(int n, const short *fn, double *out) {
  double few[5] = {1, 2}, many[900], one = 0.5;
  for (int i = 0; i < 900; i++)
    many[i] = i;
  for (const short *at = fn; at != fn + n; at++) {
    bump(*at & 1 ? &one : few + *at % 5, *at);
    *out++ = many[*at % 900] - one;
  }
  return few[0] + few[4];
}

unsigned narrow(int n, signed char c, _Bool flag, unsigned char *x, _Bool *odd, long *wide) {
  for (int i = 0; i < n; i++) {
    odd[i] = odd[i] != (x[i] & 1) || flag;
    x[i] = (unsigned char)(c * x[i] - 200) >> (x[i] & 3);
    wide[i] = (wide[i] - 13) / 4 + (wide[i] - 13) % 5 + ((unsigned long)-wide[i] >> 7);
  }
  return ~(unsigned)c;
}

void rounding(int n, const double *x, float *y, int *z, double *w) {
  for (int i = 0; i < n; i++) {
    w[i] = fmax(ceil(9 * x[i]), copysign(trunc(-7 * x[i]), x[i])) + round(i - 4.5);
    y[i] = fminf(rintf(y[i] * 9), (float)x[i]) + (unsigned)z[i];
    z[i] = (int)(x[i] * 100) + abs(z[i] - 9) + lround(x[i] * 8);
  }
}

float library(int n, const float *x) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += tanhf(x[i]) + pow(2, x[i]) + asinh(x[i]);
  return sum;
}
