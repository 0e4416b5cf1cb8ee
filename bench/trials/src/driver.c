/* Calls the old and the new function of each case in cases.h on equal memory, and compares it. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

/* Each array has ELEMENTS of up to 8 bytes, starts MARGIN into them, and has no memory nearby. */
enum { ARRAYS = 7, ELEMENTS = 48 << 10, MARGIN = 2 << 10, MOAT = 1 << 26, CALLS = 10 };

typedef double function(const long *sizes, void **arrays);
struct type { int bytes, is_real; };
struct entry { long number; int is_cubic, may_overlap; function *old, *new; struct type types[ARRAYS]; };

#define TYPE(T) {sizeof(T), (T)0.5 != 0}
#define CASE(N, ...) function call_old##N, call_new##N;
#include "cases.h"
#undef CASE
#define CASE(N, CUBIC, OVERLAP, ...) {N, CUBIC, OVERLAP, call_old##N, call_new##N, {__VA_ARGS__, TYPE(char)}},
static const struct entry entries[] = {
#include "cases.h"
};

static char *memory[2][ARRAYS];
static sigjmp_buf escape;
static unsigned long state;

static long below(long bound) {
  state = state * 6364136223846793005ul + 1442695040888963407ul;
  return (state >> 33) % bound;
}

static void stop(int number) { siglongjmp(escape, number); }

static void fill(char *array, struct type type) {
  for (long i = 0; i < ELEMENTS; i++) {
    long value = below(type.is_real ? 1 << 20 : 24);
    if (!type.is_real) memcpy(array + i * type.bytes, &value, type.bytes);
    else if (type.bytes == 4) ((float *)array)[i] = value / 1048577.0 - 0.25;
    else ((double *)array)[i] = value / 1048577.0 - 0.25;
  }
}

static int same_real(double a, double b) { return !memcmp(&a, &b, sizeof a) || (a != a && b != b); }

/* The first element that differs, or ELEMENTS. */
static long difference(const char *a, const char *b, struct type type) {
  if (!memcmp(a, b, ELEMENTS * type.bytes)) return ELEMENTS;
  long i = 0;
  for (; i < ELEMENTS; i++, a += type.bytes, b += type.bytes)
    if (!type.is_real ? memcmp(a, b, type.bytes)
        : type.bytes == 4 ? !same_real(*(float *)a, *(float *)b)
                          : !same_real(*(double *)a, *(double *)b))
      break;
  return i;
}

/* Returns the signal that stopped the function, or 0. */
static int attempt(function *f, const long *sizes, void **arrays, long seconds, double *result) {
  int number = sigsetjmp(escape, 1);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {number ? 0 : seconds}}, 0);
  if (!number) *result = f(sizes, arrays);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, 0);
  return number;
}

/* 1 if the two agree, 0 if the call has no meaning, and -1 if they differ. */
static int compare(const struct entry *entry, int call, int may_overlap) {
  long scale = entry->is_cubic ? 11 : call % 3 == 0 ? 60 : call % 3 == 1 ? 24 : 9;
  long sizes[] = {below(scale + 1), below(scale + 1), below(scale + 1), 2 * scale + 7};
  if (call < 2) sizes[0] = sizes[1] = sizes[2] = scale - below(3);
  long shift = below(2) ? below(5) : below(MARGIN);
  int overlaps = may_overlap && !memcmp(&entry->types[0], &entry->types[1], sizeof(struct type));
  void *arrays[2][ARRAYS];
  for (int k = 0; k < ARRAYS; k++) {
    fill(memory[0][k], entry->types[k]);
    memcpy(memory[1][k], memory[0][k], ELEMENTS * entry->types[k].bytes);
    int shares = overlaps && k == 1;
    long start = MARGIN + below(16) + shares * shift;
    for (int age = 0; age < 2; age++)
      arrays[age][k] = memory[age][k - shares] + start * entry->types[k].bytes;
  }
  double results[2];
  if (attempt(entry->old, sizes, arrays[0], 1, &results[0])) return 0;
  int number = attempt(entry->new, sizes, arrays[1], 10, &results[1]), k = 0;
  long at = ELEMENTS;
  while (k < ARRAYS && (at = difference(memory[0][k], memory[1][k], entry->types[k])) == ELEMENTS) k++;
  if (!number && k == ARRAYS && same_real(results[0], results[1])) return 1;
  printf("WRONG: seed %ld, for n = %ld, m = %ld, t = %ld, ld = %ld%s: ", entry->number, sizes[0],
         sizes[1], sizes[2], sizes[3], overlaps ? " and b in a" : "");
  if (number) printf("signal %d\n", number);
  else if (k < ARRAYS) printf("element %ld of array %d\n", at, k);
  else printf("the result\n");
  return -1;
}

int main(void) {
  for (int k = 0; k < 2 * ARRAYS; k++) {
    char *reserve = mmap(0, 2 * MOAT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserve == MAP_FAILED || mprotect(reserve + MOAT, 8 * ELEMENTS, PROT_READ | PROT_WRITE))
      return perror("mmap"), 2;
    memory[k / ARRAYS][k % ARRAYS] = reserve + MOAT;
  }
  const int signals[] = {SIGILL, SIGTRAP, SIGFPE, SIGSEGV, SIGVTALRM};
  for (int k = 0; k < 5; k++) signal(signals[k], stop);
  long n_agreed = 0, n_wrong = 0, n_cases = sizeof entries / sizeof *entries;
  for (const struct entry *entry = entries; entry < entries + n_cases; entry++) {
    state = entry->number;
    int outcome = 0;
    for (int call = 0; call < CALLS && outcome >= 0; call++) {
      outcome = compare(entry, call, entry->may_overlap && call % 4 == 3);
      n_agreed += outcome > 0;
    }
    n_wrong += outcome < 0;
  }
  printf("%ld cases, %ld calls agree, %ld cases differ\n", n_cases, n_agreed, n_wrong);
  return n_wrong > 0 || n_agreed == 0;
}
