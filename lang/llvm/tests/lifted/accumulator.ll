; The sums of a matrix's columns, as clang leaves them: rotated loops behind guards, and the
; accumulator promoted to a phi.
define i32 @sum_columns(i32 %n, i32 %m, ptr noalias %a, ptr noalias %sums) {
entry:
  %has_columns = icmp sgt i32 %m, 0
  br i1 %has_columns, label %prepare, label %exit

prepare:
  %width = zext nneg i32 %m to i64
  %height = zext nneg i32 %n to i64
  %has_rows = icmp sgt i32 %n, 0
  br label %column

column:
  %j = phi i64 [ 0, %prepare ], [ %j.next, %latch ]
  br i1 %has_rows, label %promote, label %latch

promote:
  %cell = getelementptr inbounds double, ptr %sums, i64 %j
  %promoted = load double, ptr %cell, align 8
  br label %row

row:
  %i = phi i64 [ 0, %promote ], [ %i.next, %row ]
  %sum = phi double [ %promoted, %promote ], [ %sum.next, %row ]
  %start = mul nuw nsw i64 %i, %width
  %line = getelementptr inbounds double, ptr %a, i64 %start
  %at = getelementptr inbounds double, ptr %line, i64 %j
  %x = load double, ptr %at, align 8
  %sum.next = call nsz double @llvm.fmuladd.f64(double %x, double %x, double %sum)
  %i.next = add nuw nsw i64 %i, 1
  %row.ends = icmp eq i64 %i.next, %height
  br i1 %row.ends, label %sink, label %row

sink:
  store double %sum.next, ptr %cell, align 8
  br label %latch

latch:
  %j.next = add nuw nsw i64 %j, 1
  %count = trunc i64 %j.next to i32
  %column.ends = icmp eq i64 %j.next, %width
  br i1 %column.ends, label %exit, label %column

exit:
  %n_done = phi i32 [ -1, %entry ], [ %count, %latch ]
  ret i32 %n_done
}

declare double @llvm.fmuladd.f64(double, double, double)
