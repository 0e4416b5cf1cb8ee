int size;

long final_counters(int n, int m, double *a) {
  int i = -1, j = -2;
  for (i = 0; i < n; i++)
    for (j = m - 1; j >= i; j -= 2) a[j] += i;
  return 100 * i + j;
}

long walks(int n, int m, double *out, const double *in) {
  const double *from = in;
  for (int i = n; i-- > 0;)
    for (int j = 0; j != m; j++) out[j * n + i] = *from++;
  return from - in;
}

void unsigned_sizes(unsigned n, unsigned m, float *a) {
  for (unsigned i = 0; i < n - 1; i++)
    for (unsigned j = 0; j < m; j++) a[i * m + j] = a[(i + 1) * m + j];
}

void loaded_bounds(const int *rows, int *a) {
  for (int j = 0; j < size; j++)
    for (int i = 0; i < *rows; i++) a[i * size + j] /= 2;
}

static int least(int x, int y) {
  if (x < y) return x;
  return y;
}

static double square(double x) { return x * x; }

double tiled(int n, const double *a) {
  double sum = 0;
  for (int start = 0; start < n; start += 4)
    for (int i = start; i < least(start + 4, n); i++) sum += square(a[i]);
  return sum;
}

void branches(int n, double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++) {
    if (i == 2) continue;
    if (i > 0 && b[i - 1] > 3) a[i] = 0;
    while (a[i] > 5) a[i] -= 2;
  }
}

void own_array(int n, double *a) {
  for (int i = 0; i < n; i++) {
    double pair[2];
    for (int k = 0; k < 2; k++) pair[k] = a[2 * i + k];
    for (int k = 0; k < 2; k++) a[2 * i + k] = pair[1 - k];
  }
}

void padded(int n, unsigned width, double *restrict out, const double *restrict in) {
  for (int x = 0; x < n; x++)
    for (int d = -1; d <= 1; d++)
      if ((unsigned)(x + d) < width) out[x] += in[x + d];
}

long swapped(int steps, int n, double *from, double *to) {
  const double *first = from;
  for (int t = 0; t < steps; t++) {
    for (int x = 1; x < n; x++) to[x] = from[x - 1] + t;
    double *spare = from;
    from = to;
    to = spare;
  }
  return from == first;
}

/* With q = 254 the loop never starts, though on unbounded integers it always does. */
void load_after_wrap(int q, const int *n, double *a) {
  for (unsigned char i = q + 2; i > q + 1; i--)
    for (int j = 0; j < *n; j++) a[j] += 1;
}
