; for (i = 0; i < n; i++) { for (j = 0; j < i; j++) x[i] -= l[i][j] * x[j]; x[i] /= l[i][i]; }
; as at -O2, where the division reads a phi, and x[0] stands for x[i] if the inner loop is skipped.
define void @solve(ptr noalias %x, ptr %l, i64 %n) {
entry:
  %has_rows = icmp sgt i64 %n, 0
  br i1 %has_rows, label %row, label %exit
row:
  %i = phi i64 [ 0, %entry ], [ %next_i, %divide ]
  %unknown = getelementptr inbounds double, ptr %x, i64 %i
  %is_first = icmp eq i64 %i, 0
  br i1 %is_first, label %skip, label %start
skip:
  %first = load double, ptr %x, align 8
  br label %divide
start:
  %initial = load double, ptr %unknown, align 8
  br label %term
term:
  %j = phi i64 [ 0, %start ], [ %next_j, %term ]
  %sum = phi double [ %initial, %start ], [ %next_sum, %term ]
  %at_factor = getelementptr inbounds [64 x double], ptr %l, i64 %i, i64 %j
  %factor = load double, ptr %at_factor, align 8
  %at_known = getelementptr inbounds double, ptr %x, i64 %j
  %known = load double, ptr %at_known, align 8
  %product = fmul double %factor, %known
  %next_sum = fsub double %sum, %product
  store double %next_sum, ptr %unknown, align 8
  %next_j = add nuw nsw i64 %j, 1
  %is_done = icmp eq i64 %next_j, %i
  br i1 %is_done, label %divide, label %term
divide:
  %rest = phi double [ %first, %skip ], [ %next_sum, %term ]
  %at_pivot = getelementptr inbounds [64 x double], ptr %l, i64 %i, i64 %i
  %pivot = load double, ptr %at_pivot, align 8
  %quotient = fdiv double %rest, %pivot
  store double %quotient, ptr %unknown, align 8
  %next_i = add nuw nsw i64 %i, 1
  %is_last = icmp eq i64 %next_i, %n
  br i1 %is_last, label %exit, label %row
exit:
  ret void
}
