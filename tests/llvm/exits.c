/* Nests whose counters, sums and pointers are used afterwards, by one another, by a shared exit
   and by a path that aborts. */
int printf(const char *, ...);
void abort(void);
static float a[40 * 40], b[40 * 40];

__attribute__((noinline)) double work(int n, int m, int skip, float *p, const float *q) {
  int i = -1, j = -1;
  double sum = 0.5;
  if (skip) goto end;
  for (j = 0; j < m; j++)
    for (i = 0; i < n; i++) {
      if (i * m + j >= 1600) { printf("%d %d\n", i, j); abort(); }
      p[i * m + j] += q[j * n + i];
    }
  printf("%d %d\n", i, j);
  for (int k = 0; k < j; k++)
    for (int l = 0; l < i; l++) sum += p[l * m + k] *= 0.5f;
end:
  return sum + i + 3 * j;
}

int main(void) {
  for (int i = 0; i < 1600; i++) a[i] = i % 7, b[i] = i % 11;
  for (int n = 0; n < 40; n += 13)
    for (int m = 0; m < 40; m += 3)
      printf("%a %a\n", work(n, m, m == 9, a, b), work(n, m, 0, a, a + 1));
  return 0;
}
