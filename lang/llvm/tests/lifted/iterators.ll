; Rust's loops: an `Option` whose tag is a null pointer, an inclusive range with its flag, and a
; bounds check.
define void @triangle(ptr noalias nonnull %a, i64 %len, i64 %rows, i64 %w) {
start:
  br label %next

next:
  %k = phi i64 [ 0, %start ], [ %k.new, %range.merge ]
  %more = icmp ult i64 %k, %rows
  br i1 %more, label %some, label %option

some:
  %k.plus = add nuw i64 %k, 1
  %some.cell = getelementptr inbounds float, ptr %a, i64 %k
  br label %option

option:
  %k.new = phi i64 [ %k.plus, %some ], [ %k, %next ]
  %top = phi ptr [ %some.cell, %some ], [ null, %next ]
  %is_none = icmp eq ptr %top, null
  br i1 %is_none, label %done, label %enter

enter:
  br label %range

range:
  %i = phi i64 [ 0, %enter ], [ %i.new, %store ]
  %spent = phi i1 [ false, %enter ], [ %spent.new, %store ]
  %beyond = icmp ugt i64 %i, %k
  %is_empty = select i1 %spent, i1 true, i1 %beyond
  br i1 %is_empty, label %range.merge, label %range.step

range.step:
  %goes_on = icmp ult i64 %i, %k
  %step = zext i1 %goes_on to i64
  %i.plus = add nuw i64 %i, %step
  %is_last = xor i1 %goes_on, true
  br label %range.merge

range.merge:
  %i.new = phi i64 [ %i, %range ], [ %i.plus, %range.step ]
  %spent.new = phi i1 [ %spent, %range ], [ %is_last, %range.step ]
  %item = phi i64 [ undef, %range ], [ %i, %range.step ]
  br i1 %is_empty, label %next, label %check

check:
  %row = mul i64 %item, %w
  %index = add i64 %row, %k
  %fits = icmp ult i64 %index, %len
  br i1 %fits, label %store, label %panic

store:
  %cell = getelementptr inbounds float, ptr %top, i64 %row
  %old = load float, ptr %cell, align 4
  %new = fmul float %old, 2.0
  store float %new, ptr %cell, align 4
  br label %range

panic:
  call void @out_of_bounds(i64 %index, i64 %len)
  unreachable

done:
  ret void
}

declare void @out_of_bounds(i64, i64)
