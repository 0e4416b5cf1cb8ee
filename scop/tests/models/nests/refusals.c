void report(void);

void opaque_call(int n, double *a) {
  for (int i = 0; i < n; i++) report();
}

int early_return(int n, double *a) {
  for (int i = 0; i < n; i++)
    if (a[i] > 9) return i;
  return -1;
}

void searching(int n, double *a) {
  for (int i = 0; i < n; i++) {
    a[i] += 1;
    if (a[i] > 9) break;
  }
}

void doubling(int n, double *a) {
  for (int i = 1; i < n; i *= 2) a[i] += 1;
}

void converging(double *a) {
  while (a[0] > 1) a[0] /= 2;
}

void plane_pointers(int n, double ***a) {
  for (int i = 0; i < n; i++) a[i][i][0] = 0;
}

void guarded_base(int n, double *a, double **b) {
  for (int i = 0; i < n; i++)
    if (a[i] > 9) (*b)[i] = 0;
}

void two_strides(int n, int p, int q, double *a) {
  for (int i = 0; i < n; i++) a[i * p] = a[i * q];
}

void gather(int n, const int *from, const double *a, double *b) {
  for (int i = 0; i < n; i++) b[i] = a[from[i]];
}

void wrapping(unsigned n, double *a) {
  for (unsigned i = 0; i < n; i++) a[i - 1] = 0;
}

void guarded_loop(int n, double *a) {
  for (int i = 0; i < n; i++)
    if (a[i] > 3)
      for (int j = 0; j < n; j++) a[j] -= 1;
}

int depth(int n) { return n > 0 ? depth(n - 1) + 1 : 0; }

void recursive(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = depth(i);
}

void idle(int n) {
  for (int i = 0; i < n; i++);
}
