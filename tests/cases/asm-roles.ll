; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 %s -o -
; The right answer: both, for the dpp and permlane lines.
define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(3) %l, i32 %n) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %a = call i32 @llvm.amdgcn.permlanex16.i32(i32 %n, i32 %t, i32 0, i32 0, i1 false, i1 false)
  %d = call i32 @llvm.amdgcn.update.dpp.i32(i32 %a, i32 %t, i32 273, i32 1, i32 1, i1 false)
  %r = atomicrmw add ptr addrspace(1) %p, i32 %d syncscope("agent") monotonic
  call void @llvm.amdgcn.s.sleep.var(i32 %n)
  store i32 %r, ptr addrspace(3) %l
  ret void
}
