/* Text that cannot be replaced, and replacements that cannot be written. */
#define CLEAR_AND_LOOP a[0] = 0; for (int i = 0; i < n; i++)
#define SWAP(x, y) { float t = x; x = y; y = t; }
#define HINT
#define QUOTE(text) #text

void pragmas(int n, float *a) {
#ifdef _OPENMP
#pragma omp parallel for collapse(2)
#endif
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[j] = 0;
  _Pragma(QUOTE(GCC ivdep)) while (n--) a[n] = 1;
  HINT for (;;) break;
}

void text(int n, float *a) {
  CLEAR_AND_LOOP a[i] = 2;
  while (n--) {
#ifdef TRACE
    a[n] = 3;
#endif
  }
  while (n--) a[n] = __LINE__;
}

void no_obstacle(int n, float *a) {
  for (; n; n--) SWAP(a[n], a[0])
}

void hidden(int n, int m, float a[n][m]) {
  {
    int m = 1;
    while (n--) a[n][0] = m;
  }
}

int reads_errno(int n) {
  extern int errno;
  while (n > 1) n /= 2;
  return errno;
}
