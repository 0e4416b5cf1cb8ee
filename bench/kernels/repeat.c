/* A main program that times a kernel at any size: the least of many warm calls, in seconds.
   Usage: PROGRAM SIZE, PROGRAM xFACTOR for a multiple of the large size, or PROGRAM n=SIZE (or m, or p)
   to change one of the three large sizes. */
#include <string.h>

#define main checking_main
#define drv_start checking_start
#define drv_stop checking_stop
#define drv_keep checking_keep
#include "driver.c"
#undef main
#undef drv_start
#undef drv_stop
#undef drv_keep

static double started, spent;

void drv_start(void) { started = now(CLOCK_MONOTONIC); }
void drv_stop(void) { spent += now(CLOCK_MONOTONIC) - started; }
void drv_keep(const void *data, size_t size) { (void)data, (void)size; }

int main(int argc, char **argv) {
  if (argc != 2)
    die("expected a size, x and a factor, or a name and its size");
  const char *named = strchr(argv[1], '=');
  long size[3], given = atol(named ? named + 1 : argv[1]);
  for (int d = 0; d < 3; d++) {
    size[d] = drv_large[d];
    if (argv[1][0] == 'x')
      size[d] *= atof(argv[1] + 1);
    else if (given < size[d] && (!named || argv[1][0] == "nmp"[d]))
      size[d] = given;
  }
  double least = 1e9, first = now(CLOCK_MONOTONIC);
  int calls = size[0] > drv_large[0] ? 1 : 3;
  do {
    spent = 0;
    run_case(size);
    least = spent < least ? spent : least;
  } while (now(CLOCK_MONOTONIC) - first < 0.02 || --calls > 0);
  printf("# least %.9f\n", least);
}
