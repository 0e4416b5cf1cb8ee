; for (i = 0; i < n; i++) for (k = 0; k < n; k++) { c[i] += a[k]; d[i] *= a[k]; }
; as at -O2, with the stores in the opposite order to the phis.
define void @sums(ptr noalias %c, ptr noalias %d, ptr %a, i64 %n) {
entry:
  %has_rows = icmp sgt i64 %n, 0
  br i1 %has_rows, label %row, label %exit
row:
  %i = phi i64 [ 0, %entry ], [ %next_i, %finish ]
  %at_c = getelementptr inbounds float, ptr %c, i64 %i
  %at_d = getelementptr inbounds float, ptr %d, i64 %i
  %old_c = load float, ptr %at_c, align 4
  %old_d = load float, ptr %at_d, align 4
  br label %term
term:
  %k = phi i64 [ 0, %row ], [ %next_k, %term ]
  %product = phi float [ %old_d, %row ], [ %next_product, %term ]
  %sum = phi float [ %old_c, %row ], [ %next_sum, %term ]
  %at_a = getelementptr inbounds float, ptr %a, i64 %k
  %element = load float, ptr %at_a, align 4
  %next_sum = fadd float %sum, %element
  %next_product = fmul float %product, %element
  %next_k = add nuw nsw i64 %k, 1
  %is_done = icmp eq i64 %next_k, %n
  br i1 %is_done, label %finish, label %term
finish:
  store float %next_sum, ptr %at_c, align 4
  store float %next_product, ptr %at_d, align 4
  %next_i = add nuw nsw i64 %i, 1
  %is_last = icmp eq i64 %next_i, %n
  br i1 %is_last, label %exit, label %row
exit:
  ret void
}
