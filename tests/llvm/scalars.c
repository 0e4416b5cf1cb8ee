/* Values that are kept in registers across stores which may change their elements. The functions
   are weak, so that no inlining shows which pointers are equal. */
int printf(const char *, ...);
static int a[8], b[8];
static unsigned char bins[8] = {0, 3, 0, 0, 2, 2, 0, 1};
static float sums[8] = {1, 2, 3}, terms[64] = {4, 5, 6};

/* Only the value of `p` shows that the store is to `a`. */
__attribute__((weak)) void work_temporary(int n) {
  for (int i = 0; i < n; i++) {
    int before = a[0];
    int *p = a + bins[i];
    *p += i + 5;
    b[i] = before;
  }
}

/* In the first row the sum has no term, and its store undoes the other. */
__attribute__((weak)) void work_restored(int n, float *to, float *mark, const float *from) {
  for (int i = 0; i < n; i++) {
    float sum = to[i];
    *mark = 7;
    for (int k = 0; k < i; k++) sum += from[i * 8 + k];
    to[i] = sum;
  }
}

static void show(void) {
  for (int i = 0; i < 8; i++) printf("%d %d %a\n", a[i], b[i], sums[i]);
}

int main(void) {
  for (int n = 1; n <= 7; n += 3) {
    work_temporary(n), show();
    work_restored(n, sums, sums, terms), show();
    work_restored(n, sums, sums + 7, terms), show();
  }
  return 0;
}
