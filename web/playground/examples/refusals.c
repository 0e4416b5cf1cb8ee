// Nests that are left alone, each for a reason of its own.
void report(double value);

void logged(int n, double *a) {
  for (int i = 0; i < n; i++)
    report(a[i]);
}

void rows(int n, double **a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] *= 2;
}

double dot(int n, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
