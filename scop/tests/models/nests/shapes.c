void flat_product(int n, int m, int p, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

void out_of_loop_order(long n, long m, long o, double *a) {
  for (long k = 0; k < o; k++)
    for (long i = 1; i < n; i++)
      for (long j = 0; j < m; j++) a[i * m * o + j * o + k] += a[i * m * o + j * o + k - m * o];
}

void column_major(int n, int ld, double *a) {
  for (int j = 1; j <= n; j++)
    for (int i = 1; i <= j; i++) a[(j - 1) * ld + i - 1] *= a[(i - 1) * ld + i - 1];
}

void stays_flat(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[2 * i - 4 * j] += 1;
}

void constant_rows(int n, float *a) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) a[i * 100 + j] = a[i * 100 + j - 101];
}

void mirrored(int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[i * n + j] += a[i * n + n - 1 - j];
}

void folded(int n, int m, double *a) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] += a[i * m + j - 1];
}

void byte_pitch(int n, int m, long pitch, short *image) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < m; x++) ((short *)((char *)image + y * pitch))[x] += 1;
}

struct body { double mass, place[3]; };

void structures(int n, struct body *all) {
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++) all[i].place[d] *= all[i].mass;
}

void two_levels(int steps, int n, double u[2][n]) {
  for (int t = 0; t < steps; t++)
    for (int x = 0; x < n; x++) u[(t + 1) % 2][x] = u[t % 2][x / 2];
}

void cleared_flat(int n, int m, double *a) {
  for (int k = 0; k < n * m; k++) a[k] = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] += i;
}

void histogram(int n, const unsigned char *key, float *bins) {
  for (int i = 0; i < n; i++) bins[key[i] & 3] += 1;
}

void strided_window(int n, int step, int width, const float *in, float *out) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      for (int d = 0; d < 3; d++) out[y * n + x] += in[(y * step + d) * width + x * step + d];
}

void any_strides(int n, int down, int across, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) a[i * down + j * across] += a[i * down + (j - 1) * across];
}
