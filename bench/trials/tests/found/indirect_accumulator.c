double f(int n, int m, int t, int ld, unsigned long *a, short *b, int *c, short *d, int *x, unsigned short *y, const unsigned char *pick, unsigned long alpha) {
  unsigned long s = 1, z = 2;
  int at = 3;
  for (int i = 0; i < m; i += 1) {
    for (int j = 0; j < n; j += 1) {
      for (int k = 1; k < t; k += 1) {
        x[i+3] += s + s;
      }
      x[j+3] -= y[i+3] * x[pick[i]+3];
    }
  }
  return s;
}
