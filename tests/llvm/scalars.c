/* Values that are kept in registers across stores which may change their elements. */
int printf(const char *, ...);
static int a[64], b[64];
static unsigned char bins[8] = {0, 3, 0, 0, 2, 2, 0, 1};

/* Only the value of `p` shows that the store is to `a`. */
__attribute__((noinline)) void work_temporary(int n) {
  for (int i = 0; i < n; i++) {
    int before = a[0];
    int *p = a + bins[i];
    *p += i + 5;
    b[i] = before;
  }
}

/* The array is invariant, but only a floating-point temporary shows that. */
__attribute__((noinline)) void work_chosen(int n, float f, int *x, int *y, int *restrict z) {
  for (int i = 0; i < n; i++) {
    float twice = f * 2;
    int *p = twice > 0 ? x : y;
    p[i] = 1;
    z[p[2] & 7] += i;
  }
}

/* In the first row the sum has no term, and its store undoes the other. */
__attribute__((noinline)) void work_restored(int n, int *sums, int *mark, const int *terms) {
  for (int i = 0; i < n; i++) {
    int sum = sums[i];
    *mark = 7;
    for (int k = 0; k < i; k++) sum += terms[k * 8 + i];
    sums[i] = sum;
  }
}

static void show(void) {
  for (int i = 0; i < 16; i++) printf("%d/%d ", a[i], b[i]);
  printf("\n");
}

int main(void) {
  for (int n = 1; n <= 8; n += 7) {
    work_temporary(n), show();
    a[2] = 5, work_chosen(n, 1, a, a + 32, b), show();
    work_restored(n, a, a, b), show();
    work_restored(n, a, a + 12, b), show();
  }
  return 0;
}
