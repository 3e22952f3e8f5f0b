; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o -
; The right answer: both lines understood.
define i32 @f(i32 %v) {
  %"new::Tuple" = alloca i32, addrspace(5)
  %"a<b" = alloca i32, addrspace(5)
  store volatile i32 %v, ptr addrspace(5) %"new::Tuple"
  store volatile i32 %v, ptr addrspace(5) %"a<b"
  %r = load volatile i32, ptr addrspace(5) %"new::Tuple"
  ret i32 %r
}
