; Unoptimised code: variables in stack slots, unnamed values, a `switch`, `memset`, and a search that
; leaves two loops at once.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

%pair = type { i8, [4 x i16] }

@table = global [16 x [32 x i32]] zeroinitializer, align 16

define i32 @clear(ptr %0, i32 %1) {
  %3 = alloca i32, align 4
  store i32 0, ptr %3, align 4
  br label %4

4:
  %5 = load i32, ptr %3, align 4
  %6 = icmp slt i32 %5, %1
  br i1 %6, label %7, label %15

7:
  %8 = sext i32 %5 to i64
  %9 = getelementptr inbounds [16 x [32 x i32]], ptr @table, i64 0, i64 %8
  call void @llvm.memset.p0.i64(ptr align 16 %9, i8 1, i64 128, i1 false)
  switch i32 %5, label %13 [
    i32 2, label %10
    i32 5, label %10
  ]

10:
  %11 = getelementptr inbounds %pair, ptr %0, i64 %8, i32 1, i64 2
  store i16 7, ptr %11, align 2
  %12 = getelementptr inbounds i8, ptr %9, i64 4
  store i32 3, ptr %12, align 4
  br label %13

13:
  %14 = add nsw i32 %5, 1
  store i32 %14, ptr %3, align 4
  br label %4

15:
  %16 = load i32, ptr %3, align 4
  ret i32 %16
}

define i64 @search(ptr %a, i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %outer.latch ]
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner.latch ]
  %at = getelementptr [8 x i8], ptr %a, i64 %i, i64 %j
  %byte = load i8, ptr %at, align 1
  %is_found = icmp eq i8 %byte, 0
  br i1 %is_found, label %exit, label %inner.latch

inner.latch:
  store volatile i8 1, ptr %at, align 1
  %j.next = add i64 %j, 1
  %inner.again = icmp ne i64 %j.next, 8
  br i1 %inner.again, label %inner, label %outer.latch

outer.latch:
  %i.next = add i64 %i, 1
  %outer.again = icmp slt i64 %i.next, %n
  br i1 %outer.again, label %outer, label %exit

exit:
  %found = phi i64 [ %i, %inner ], [ -1, %outer.latch ]
  ret i64 %found
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
