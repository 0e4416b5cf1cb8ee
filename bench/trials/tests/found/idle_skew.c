double f(long n, long m, long t, long ld, double *restrict a, double *restrict b, double *restrict c, double *restrict d, double *restrict x, double *restrict y, const unsigned char *restrict pick, double alpha) {
  double s = 1, z = 2;
  int at = 3;
  for (long i = 0; i < m; i += 2) {
    for (long j = i+1; j < t; j += 2) {
      if ( b[(i+3)*ld+i+3] < s ) s = s;
      for (long k = m-1; k >= 0; k -= 1) {
        c[(j+3)*ld+j/2+3] = b[(j+3)*ld+k+3] * x[pick[i]+3];
        b[(k+3)*ld+j+2] = y[j+3] < s ? alpha * a[(i+3)*ld+i+3] : 1;
      }
    }
    if ( m > 9 ) {
      {
        double w = c[(i+3)*ld+i+3];
        while ( w > 9 && w < 99 ) {
          w -= 7;
        }
        b[(i+3)*ld+i+3] += w;
      }
      b[(i+3)*ld+i+3] = ( alpha * c[(i+3)*ld+i+3] + s ) / 4;
    }
    else {
      if ( i < i ) x[i+3] = b[(i+3)*ld+i+3] - z;
    }
  }
  return 0;
}
