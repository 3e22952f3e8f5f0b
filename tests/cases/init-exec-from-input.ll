; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 %s -o -
; The right answer: a mask set on purpose, as before si-wqm.
define amdgpu_hs void @f(i32 inreg %n, ptr addrspace(1) %p, i32 %v) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 8)
  %c = icmp ult i32 %v, 9
  br i1 %c, label %a, label %b
a:
  store i32 %v, ptr addrspace(1) %p
  br label %b
b:
  ret void
}
