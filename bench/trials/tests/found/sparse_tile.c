double f(long n, long m, long t, long ld, unsigned short *a, unsigned short *b, unsigned short *c, unsigned short *d, unsigned short *x, unsigned short *y, const unsigned char *pick, unsigned short alpha) {
  unsigned short s = 1, z = 2;
  int at = 3;
  for (long i = 0; i < m; i += 1) {
    if ( ( i + i ) % 3 == 0 || i > i ) {
      for (long j = 0; j < t; j += 1) {
        for (long k = t-1; k >= 0; k -= 1) {
          if ( a[(j)*ld+k] < s ) b[(j)*ld+k] = ( a[(j)*ld+k] + a[(j)*ld+k] ) / 4;
        }
      }
    }
    else {
      a[(i)*ld+i] += b[(i)*ld+i] * x[pick[i]];
    }
  }
  return s;
}
