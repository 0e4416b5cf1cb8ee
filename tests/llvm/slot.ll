; for (i = 0; i < n; i++) { float t = a[i] * a[i] + 1; b[i] = i; a[i] = t; }
; with `t` in a slot, as at -O0.
define void @square(ptr noalias %a, ptr %b, i64 %n) {
entry:
  %t = alloca float, align 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at_a = getelementptr inbounds float, ptr %a, i64 %i
  %old = load float, ptr %at_a, align 4
  %new = call nsz float @llvm.fmuladd.f32(float %old, float %old, float 1.0)
  store float %new, ptr %t, align 4
  %at_b = getelementptr inbounds i64, ptr %b, i64 %i
  store i64 %i, ptr %at_b, align 8
  %kept = load float, ptr %t, align 4
  store float %kept, ptr %at_a, align 4
  %next = add nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

declare float @llvm.fmuladd.f32(float, float, float)
