//! The ends of rows, with each way that the C output has of moving some lanes of a vector.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod common;

use std::fs;

use common::{compilers, executed, folder_with, printed};

/// Each with a divisor. One that is not 1 has small integers widened.
const TYPES: [(&str, &str); 7] = [
    ("char", "1"),
    ("short", "1"),
    ("int8_t", "3"),
    ("uint8_t", "3"),
    ("int16_t", "3"),
    ("float", "1"),
    ("double", "1"),
];

const KERNEL: &str = "void NAME(int n, int m, int pitch, const TYPE *restrict a, TYPE *restrict b, TYPE *restrict c) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      b[i * pitch + j] = (a[i * pitch + j] + a[i * pitch + m - 1 - j]) / DIVISOR;
      if (a[i * pitch + j] > 9) c[i * pitch + j] = 1;
    }
}
";

/// The array that is read ends at a page that cannot be.
const DRIVER: &str = r#"#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
enum { N = 600, PITCH = 167, ROOM = 1 << 21 };
#define CHECK(T) for (int m = 1; m < PITCH; m++) { \
    void new_##T(int, int, int, const T *, T *, T *), old_##T(int, int, int, const T *, T *, T *); \
    static T new[2][N * PITCH], old[2][N * PITCH]; \
    int count = (N - 1) * PITCH + m; \
    T *a = (T *)end - count; \
    for (int k = 0; k < count; k++) a[k] = (k * 7 + m) % 5 + (k / 11 % 3 - 1) * 60; \
    new_##T(N, m, PITCH, a, new[0], new[1]); \
    old_##T(N, m, PITCH, a, old[0], old[1]); \
    if (memcmp(new, old, sizeof new)) return printf(#T " differs at %d", m), 0; \
  }
int main(void) {
  char *end = (char *)mmap(0, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
  mprotect(end, ROOM, PROT_NONE);
  CHECK(char) CHECK(short) CHECK(int8_t) CHECK(uint8_t) CHECK(int16_t) CHECK(float) CHECK(double)
  printf("the same");
}
"#;

fn kernels(prefix: &str) -> String {
    let kernel = |(ty, divisor)| {
        let named = KERNEL.replace("NAME", &format!("{prefix}_{ty}"));
        named.replace("TYPE", ty).replace("DIVISOR", divisor)
    };
    "#include <stdint.h>\n".to_owned() + &TYPES.map(kernel).concat()
}

#[test]
fn rows_of_every_length_get_what_the_source_gives_them() {
    let folder = folder_with("k.c", &kernels("new"));
    fs::write(folder.path().join("driver.c"), kernels("old") + DRIVER).unwrap();
    let mut targets = vec![("sse2", "-msse2")];
    if is_x86_feature_detected!("avx2") {
        targets.extend([("avx2", "-mavx2"), ("avx2", "-march=x86-64-v3 -D__znver3__")]);
    }
    for compiler in compilers() {
        executed(&folder, &format!("{compiler} -O1 -c driver.c"));
        for (machine, flags) in &targets {
            let said = printed(&folder, &format!("explain --machine {machine} k.c"));
            assert!(said.contains("7 of 7 nests rewritten"), "{said}");
            printed(&folder, &format!("opt --machine {machine} k.c -o new.c"));
            executed(
                &folder,
                &format!("{compiler} -O1 -Wall -Wextra {flags} new.c driver.o -o both"),
            );
            assert_eq!(executed(&folder, "both"), "the same", "{compiler} {flags}");
        }
    }
}
