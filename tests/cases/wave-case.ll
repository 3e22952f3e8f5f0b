; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+WavefrontSize64 %s -o -
; The right answer: wave64, no finding.
define void @f(ptr addrspace(1) %p, i32 %v) {
  %c = icmp ult i32 %v, 9
  br i1 %c, label %a, label %b
a:
  store i32 %v, ptr addrspace(1) %p
  br label %b
b:
  ret void
}
