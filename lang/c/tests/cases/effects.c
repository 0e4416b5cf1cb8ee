/* Side effects leave expressions in an order that C allows. */
#define LARGER(a, b) ({ __typeof__(a) first = (a), second = (b); first > second ? first : second; })

static int counter;
static int next(void) { return counter++; }

void effects(int n, int i, int *a, int *p) {
  a[i++] += *p++;
  a[0] = a[1] = next();
  n = i > 0 && a[--i] > 0;
  i ? n++ : n--;
  n = (i++, i * 2);
  n = LARGER(n, a[i]);
  while (n-- > 0)
    a[n] = 0;
  do {
    if (a[i])
      continue;
    a[i] = 1;
  } while (++i < 8);
}
