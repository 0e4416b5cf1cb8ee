// The lower triangle of a Gram matrix, summed down the columns.
void gram(int n, int m, float x[m][n], float g[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < m; k++)
        g[i][j] += x[k][i] * x[k][j];
}
