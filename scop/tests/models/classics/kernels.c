/* Textbook kernels in C89 style: counters and scalars are declared at the top, arrays have fixed sizes. */
#include <math.h>
#define N 12
#define larger(a, b) ((a) >= (b) ? (a) : (b))

void correlate(int m, int n, double count, double data[N][N], double out[N][N], double mean[N], double spread[N]) {
  int i, j, k;
  double tiny = 0.1;
  for (j = 0; j < m; j++) {
    mean[j] = 0.0;
    for (i = 0; i < n; i++) mean[j] += data[i][j];
    mean[j] /= count;
  }
  for (j = 0; j < m; j++) {
    spread[j] = 0.0;
    for (i = 0; i < n; i++) spread[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
    spread[j] = sqrt(spread[j] / count);
    spread[j] = spread[j] <= tiny ? 1.0 : spread[j];
  }
  for (i = 0; i < m - 1; i++) {
    out[i][i] = 1.0;
    for (j = i + 1; j < m; j++) {
      out[i][j] = 0.0;
      for (k = 0; k < n; k++) out[i][j] += data[k][i] * data[k][j];
      out[j][i] = out[i][j];
    }
  }
  out[m - 1][m - 1] = 1.0;
}

void symmetric_product(int m, int n, double alpha, double c[N][N], double a[N][N], double b[N][N]) {
  int i, j, k;
  double partial;
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) {
      partial = 0;
      for (k = 0; k < i; k++) {
        c[k][j] += alpha * b[i][j] * a[i][k];
        partial += b[k][j] * a[i][k];
      }
      c[i][j] += alpha * b[i][j] * a[i][i] + alpha * partial;
    }
}

void toeplitz_solve(int n, double r[N], double y[N]) {
  double z[N], alpha, beta, sum;
  int i, k;
  y[0] = -r[0];
  beta = 1.0;
  alpha = -r[0];
  for (k = 1; k < n; k++) {
    beta = (1 - alpha * alpha) * beta;
    sum = 0.0;
    for (i = 0; i < k; i++) sum += r[k - i - 1] * y[i];
    alpha = -(r[k] + sum) / beta;
    for (i = 0; i < k; i++) z[i] = y[i] + alpha * y[k - i - 1];
    for (i = 0; i < k; i++) y[i] = z[i];
    y[k] = alpha;
  }
}

void factor_and_solve(int n, double a[n][n], double b[n], double x[n], double y[n]) {
  int i, j, k;
  double w;
  for (i = 0; i < n; i++) {
    for (j = 0; j < i; j++) {
      w = a[i][j];
      for (k = 0; k < j; k++) w -= a[i][k] * a[k][j];
      a[i][j] = w / a[j][j];
    }
    for (j = i; j < n; j++) {
      w = a[i][j];
      for (k = 0; k < i; k++) w -= a[i][k] * a[k][j];
      a[i][j] = w;
    }
  }
  for (i = n - 1; i >= 0; i--) {
    w = y[i];
    for (j = i + 1; j < n; j++) w -= a[i][j] * x[j];
    x[i] = w / a[i][i];
  }
}

void recursive_filter(int w, int h, float gain, float in[N][N], float forward[N][N], float backward[N][N]) {
  int i, j;
  float last_in, last_out, older_out;
  for (i = 0; i < w; i++) {
    last_in = last_out = older_out = 0.0f;
    for (j = 0; j < h; j++) {
      forward[i][j] = gain * in[i][j] + last_in + last_out - older_out;
      last_in = in[i][j];
      older_out = last_out;
      last_out = forward[i][j];
    }
  }
  for (j = 0; j < h; j++) {
    last_out = 0.0f;
    for (i = w - 1; i >= 0; i--) last_out = backward[i][j] = expf(-gain) * last_out + forward[i][j];
  }
}

void fold_chain(int n, char bases[N], int table[N][N]) {
  int i, j, k;
  for (i = n - 1; i >= 0; i--)
    for (j = i + 1; j < n; j++) {
      if (j - 1 >= 0) table[i][j] = larger(table[i][j], table[i][j - 1]);
      if (i + 1 < n) table[i][j] = larger(table[i][j], table[i + 1][j]);
      if (j - 1 >= 0 && i + 1 < n) {
        if (i < j - 1)
          table[i][j] = larger(table[i][j], table[i + 1][j - 1] + (bases[i] + bases[j] == 3 ? 1 : 0));
        else
          table[i][j] = larger(table[i][j], table[i + 1][j - 1]);
      }
      for (k = i + 1; k < j; k++) table[i][j] = larger(table[i][j], table[i][k] + table[k + 1][j]);
    }
}

void alternate_directions(int steps, int n, double u[N][N], double v[N][N], double p[N][N], double q[N][N]) {
  int t, i, j;
  for (t = 1; t <= steps; t++)
    for (i = 1; i < n - 1; i++) {
      v[0][i] = 1.0;
      p[i][0] = 0.0;
      q[i][0] = v[0][i];
      for (j = 1; j < n - 1; j++) {
        p[i][j] = -0.5 / (p[i][j - 1] + 3);
        q[i][j] = (u[j][i - 1] + u[j][i] - u[j][i + 1] - q[i][j - 1]) / (p[i][j - 1] + 3);
      }
      v[n - 1][i] = 1.0;
      for (j = n - 2; j >= 1; j--) v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
    }
}

void staggered_fields(int steps, int nx, int ny, double ex[N][N], double ey[N][N], double hz[N][N], double _source_[N]) {
  int t, i, j;
  for (t = 0; t < steps; t++) {
    for (j = 0; j < ny; j++) ey[0][j] = _source_[t];
    for (i = 1; i < nx; i++)
      for (j = 0; j < ny; j++) ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    for (i = 0; i < nx - 1; i++)
      for (j = 0; j < ny - 1; j++) hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
}

void transform_fibres(int nr, int nq, int np, double a[nr][nq][np], double c[np][np], double sum[np]) {
  int r, q, p, s;
  for (r = 0; r < nr; r++)
    for (q = 0; q < nq; q++) {
      for (p = 0; p < np; p++) {
        sum[p] = 0.0;
        for (s = 0; s < np; s++) sum[p] += a[r][q][s] * c[s][p];
      }
      for (p = 0; p < np; p++) a[r][q][p] = sum[p];
    }
}

void all_paths(int n, int path[N][N]) {
  int i, j, k;
  for (k = 0; k < n; k++)
    for (i = 0; i < n; i++)
      for (j = 0; j < n; j++)
        path[i][j] = path[i][j] < path[i][k] + path[k][j] ? path[i][j] : path[i][k] + path[k][j];
}
