; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 %s -o -
; The right answer: no finding.
define amdgpu_cs_chain void @f(ptr inreg %next, i32 inreg %mask, i32 %v) {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 %mask, i32 inreg %mask, i32 %v, i32 0)
  unreachable
}
