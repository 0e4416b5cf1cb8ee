; for j in 0..n { for i in 0..n { a[i * n + j] += 1.0 } }, for a: &mut [f32]
define void @columns(ptr noalias nonnull %a, i64 range(i64 0, 2305843009213693952) %len, i64 %n) {
start:
  %is_empty = icmp eq i64 %n, 0
  br i1 %is_empty, label %end, label %column
column:
  %j = phi i64 [ 0, %start ], [ %next_j, %next_column ]
  br label %row
row:
  %i = phi i64 [ 0, %column ], [ %next_i, %update ]
  %before = mul i64 %i, %n
  %index = add i64 %before, %j
  %is_inside = icmp ult i64 %index, %len
  br i1 %is_inside, label %update, label %panic
update:
  %cell = getelementptr inbounds float, ptr %a, i64 %index
  %old = load float, ptr %cell, align 4
  %new = fadd float %old, 1.0
  store float %new, ptr %cell, align 4
  %next_i = add nuw i64 %i, 1
  %is_last_row = icmp eq i64 %next_i, %n
  br i1 %is_last_row, label %next_column, label %row
next_column:
  %next_j = add nuw i64 %j, 1
  %is_last_column = icmp eq i64 %next_j, %n
  br i1 %is_last_column, label %end, label %column
panic:
  call void @panic_bounds_check(i64 %index, i64 %len)
  unreachable
end:
  ret void
}

declare void @panic_bounds_check(i64, i64)
