/* Promotions, the usual conversions, constants and sizes. */
#include <stddef.h>
#include <stdint.h>

enum colour { RED = -1, GREEN, BLUE = GREEN + 5 };

long convert(uint8_t narrow, unsigned wide, long long big, float x, _Bool flag, double *p, double *q) {
  narrow += 200;
  narrow = -narrow >> 1;
  wide = wide - 1 < -1;
  big = big * (size_t)wide + 'a' + 010 + BLUE + sizeof(short[3]);
  x = x * 0.1 + 1 / 2 + 0x1.8p1f;
  flag++;
  flag = x;
  x = flag && !p ? narrow : x;
  x = _Generic(x, double: 1, float: 2, default: 3);
  return p - q;
}
