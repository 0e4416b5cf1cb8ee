/* Moves that overlap either way, pure calls, intrinsics, and a load from either of two arrays. */
int printf(const char *, ...);
void *memmove(void *, const void *, __SIZE_TYPE__);
__attribute__((const, weak)) int scramble(int x) { return 1000 / x; }
static int a[1000], b[1000];

__attribute__((noinline)) void work_rows(int n, int *p, const int *q) {
  for (int i = 0; i < n; i++) {
    memmove(p + i * n, q + i * n, n * sizeof *p);
    p[i * n] += i;
  }
}

__attribute__((noinline)) void work_shift(int n, int by, int *p) {
  for (int i = 0; i < n; i++) {
    memmove(p + by, p, n * sizeof *p);
    p[0] += i;
  }
}

__attribute__((noinline)) void work_calls(int n, int *p, const int *q) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      unsigned x = p[i * n + j];
      p[i * n + j] = scramble(q[j] | 1) + __builtin_popcount(x) + __builtin_rotateleft32(x, 5);
    }
}

__attribute__((noinline)) void work_choice(int n, int *p, const int *q, const int *r) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      p[i * n + j] ^= __builtin_elementwise_add_sat(i < j ? q[i] : r[j], 2147483000);
}

int main(void) {
  for (int i = 0; i < 1000; i++) a[i] = i * 7, b[i] = i % 11;
  for (int n = 0; n < 25; n += 6)
    for (int by = -3; by <= 3; by += 2) {
      work_rows(n, a, b);
      work_rows(n, a + 3, a + 3 + by);
      work_shift(n, by, a + 3);
      work_calls(n, a, b);
      work_choice(n, a, b, a + 800);
      unsigned hash = 0;
      for (int i = 0; i < 1000; i++) hash = 31 * hash + a[i];
      printf("%u\n", hash);
    }
  return 0;
}
