double f(unsigned n, unsigned m, unsigned t, unsigned ld, unsigned a[restrict ][ld], unsigned b[restrict ][ld], unsigned c[restrict ][ld], unsigned d[restrict ][ld][ld], unsigned x[restrict ], unsigned y[restrict ], const unsigned char *restrict pick, unsigned alpha) {
  unsigned s = 1, z = 2;
  int at = 3;
  for (unsigned i = 0; i < (m<m?m:m); i += 1) {
    for (unsigned j = 0; j < m; j += 1) {
      z = a[i+3][i+3];
      a[j+3][j+3] = b[i+3][i+3];
      b[j+3][j+3] = z;
    }
    for (unsigned j = m; j-- > 0;) {
      y[at+++3] -= 1;
      for (unsigned k = 0; k < t; k += 1) {
        if ( k > 1 ) {
          {
            unsigned w = y[j+3];
            while ( w > 9 && w < 99 ) {
              w -= 7;
            }
            x[j+3] = w;
          }
          a[k+3][j+3] = ( a[j+3][k+3] + a[j+3][k+3] ) / 4;
        }
      }
    }
  }
  return 0;
}
