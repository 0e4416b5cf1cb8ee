/* The kernels' driver, with functions that write calls and outcomes to the file `calls`.
   src/standalone/wire.rs has the format. */
#define EXACT_BUFFERS
#include "driver.c"

enum { MAX_ARGUMENTS = 64, MAX_BYTES = 1 << 28 };
static uint64_t arguments[MAX_ARGUMENTS][3];
static struct buffer arrays[MAX_ARGUMENTS];
static int n_arguments, n_arrays, is_kept = 1;
static FILE *file;

static void add_argument(uint64_t kind, uint64_t first, uint64_t second) {
  if (n_arguments == MAX_ARGUMENTS)
    die("too many arguments");
  memcpy(arguments[n_arguments++], (uint64_t[]){kind, first, second}, sizeof *arguments);
}

void record_number(double value) {
  uint64_t bits;
  memcpy(&bits, &value, 8);
  add_argument(0, bits, 0);
}

void record_long(long value) { add_argument(1, value, 0); }

/* `size` is that of the object at `pointer`, or zero if only the driver can know it. */
void record_pointer(const void *pointer, unsigned long size) {
  struct buffer array = {NULL, (void *)pointer, size};
  int is_known = size > 0;
  for (int i = 0; i < buffer_count && !is_known; i++) {
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)buffers[i].data;
    if (offset < buffers[i].size || (offset == 0 && buffers[i].allocation))
      array = buffers[i], is_known = 1;
  }
  is_kept &= is_known && array.size <= MAX_BYTES;
  int position = 0;
  while (position < n_arrays && arrays[position].data != array.data)
    position++;
  add_argument(2, position, (const char *)pointer - (char *)array.data);
  if (position == n_arrays)
    arrays[n_arrays++] = array;
}

static void put(uint64_t word) { fwrite(&word, 8, 1, file); }

static void put_arrays(void) {
  put(n_arrays);
  for (int i = 0; i < n_arrays; i++) {
    put(arrays[i].size);
    fwrite(arrays[i].data, 1, arrays[i].size, file);
    fwrite(&(uint64_t){0}, 1, -arrays[i].size % 8, file);
  }
}

void record_call(int position) {
  static long size[3];
  static int n_calls;
  n_calls = memcmp(size, size_now, sizeof size) ? 1 : n_calls + 1;
  memcpy(size, size_now, sizeof size);
  is_kept &= n_calls <= MAX_CALLS;
  if (!is_kept)
    return;
  if (!file && !(file = fopen("calls", "wb")))
    die("cannot write the calls");
  put(position);
  put_arrays();
  put(n_arguments);
  fwrite(arguments, sizeof *arguments, n_arguments, file);
}

void record_outcome(const void *result) {
  if (is_kept) {
    fwrite(result ? result : &(uint64_t){0}, 8, 1, file);
    put(0);
    put_arrays();
    put(0);
  }
  n_arguments = n_arrays = 0;
  is_kept = 1;
}
