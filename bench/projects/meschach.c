/* Products, factorisations and norms of dense matrices, by Meschach. */
#include "matrix2.h"
#include "timed.h"

#define ON_MATRIX(name, prepare, work) TIMED(name, prepare, work, c->base, n * n * sizeof(Real))

int main(void) {
  int n = 700;
  MAT *a = m_rand(m_get(n, n)), *b = m_rand(m_get(n, n)), *c = m_get(n, n);
  VEC *x = v_rand(v_get(n)), *y = v_get(n);
  PERM *pivots = px_get(n);
  MAT *definite = mmtr_mlt(a, a, MNULL);
  for (int i = 0; i < n; i++) definite->me[i][i] += n;

  ON_MATRIX("m_mlt", , m_mlt(a, b, c));
  ON_MATRIX("mmtr_mlt", , mmtr_mlt(a, b, c));
  ON_MATRIX("LUfactor", m_copy(a, c), LUfactor(c, pivots));
  ON_MATRIX("CHfactor", m_copy(definite, c), CHfactor(c));
  ON_MATRIX("LDLfactor", m_copy(definite, c), LDLfactor(c));
  ON_MATRIX("QRfactor", m_copy(a, c), QRfactor(c, y));
  TIMED("mv_mlt", , for (int i = 0; i < 50; i++) mv_mlt(a, x, y), y->ve, n * sizeof(Real));
  TIMED("m_norm1", , for (int i = 0; i < 50; i++) y->ve[i] = m_norm1(a), y->ve, 50 * sizeof(Real));
  return 0;
}
