/* Which of two integers is the least depends on their width and on whether they have a sign. */
void of_i8(int n, int m, signed char *a, signed char *low, signed char *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      signed char v = a[i * m + j];
      low[j] = v < low[j] ? v : low[j];
      high[j] = v <= high[j] ? high[j] : v;
    }
}

void of_u8(int n, int m, unsigned char *a, unsigned char *low, unsigned char *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      unsigned char v = a[i * m + j];
      low[j] = low[j] >= v ? v : low[j];
      high[j] = v > high[j] ? v : high[j];
    }
}

void of_i16(int n, int m, short *a, short *low, short *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      short v = a[i * m + j];
      low[j] = v < low[j] ? v : low[j];
      high[j] = v <= high[j] ? high[j] : v;
    }
}

void of_u16(int n, int m, unsigned short *a, unsigned short *low, unsigned short *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      unsigned short v = a[i * m + j];
      low[j] = low[j] >= v ? v : low[j];
      high[j] = v > high[j] ? v : high[j];
    }
}

void of_i32(int n, int m, int *a, int *low, int *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      int v = a[i * m + j];
      low[j] = v < low[j] ? v : low[j];
      high[j] = v <= high[j] ? high[j] : v;
    }
}

void of_u32(int n, int m, unsigned *a, unsigned *low, unsigned *high) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      unsigned v = a[i * m + j];
      low[j] = low[j] >= v ? v : low[j];
      high[j] = v > high[j] ? v : high[j];
    }
}

#ifdef DRIVER
#include "driver.h"
#define CALL(f, width, lo, hi) \
  RUN(f(n, m, integers(n * m, width, lo, hi), integers(m, width, lo, hi), integers(m, width, lo, hi)))
TRAP(130, 140, 0) {
  CALL(of_i8, 1, -128, 127);
  CALL(of_u8, 1, 0, 255);
  CALL(of_i16, 2, -32768, 32767);
  CALL(of_u16, 2, 0, 65535);
  CALL(of_i32, 4, INT_MIN, INT_MAX);
  CALL(of_u32, 4, 0, UINT_MAX);
}
#endif
