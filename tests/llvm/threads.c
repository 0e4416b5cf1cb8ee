/* Registers that one iteration of a parallel loop sets for later code. The file has its own team of
   three, whose members run one after another from the last, under names that the test gives them. */
int printf(const char *, ...);
static double a[40 * 40], b[40 * 40];
static int member;

int team_get_thread_num(void) { return member; }
int team_get_num_threads(void) { return 3; }
int team_get_max_threads(void) { return 3; }
void team_parallel(void (*body)(void *), void *shared, unsigned n_threads, unsigned flags) {
  for (member = 2; member >= 0; member--) body(shared);
  member = 0;
}

__attribute__((noinline)) double work(int n, double *p, const double *q) {
  double last = -1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      last = q[j * n + i] * 2;
      p[i * n + j] = last + p[i * n + j] * last;
    }
  return last;
}

int main(void) {
  for (int i = 0; i < 1600; i++) a[i] = i % 7, b[i] = i % 11 + 1;
  for (int n = 0; n < 40; n += 13) {
    double last = work(n, a, b);
    printf("%a %a\n", last, a[n * n / 2]);
  }
  return 0;
}
