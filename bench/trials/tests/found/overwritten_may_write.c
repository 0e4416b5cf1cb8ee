double f(int n, int m, int t, int ld, float a[][136], float b[][136], float c[][136], float d[][32][32], float x[], float y[], const unsigned char *pick, float alpha) {
  float s = 1, z = 2;
  int at = 3;
  for (int i = 0; i < n; i += 1) {
    for (int j = i+1; j < m; j += 1) {
      for (int k = j; k < j+3; k += 1) {
        if ( k == j ) {
          if ( a[j][k] > a[j][k] ) {
            z = a[j][k];
          }
        }
        else {
          z = ( a[j][k] + s ) * 0.3;
        }
      }
    }
  }
  return z + at;
}
