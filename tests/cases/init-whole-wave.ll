; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 %s -o -
; The right answer: no finding.
define amdgpu_cs_chain void @f(ptr inreg %next, i32 inreg %mask, ptr addrspace(1) inreg %p, i32 %v) {
entry:
  %on = call i1 @llvm.amdgcn.init.whole.wave()
  br i1 %on, label %work, label %tail
work:
  %w = mul i32 %v, 3
  br label %tail
tail:
  %x = phi i32 [ %v, %entry ], [ %w, %work ]
  store i32 %x, ptr addrspace(1) %p
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 %mask, i32 inreg %mask, i32 %x, i32 0)
  unreachable
}
