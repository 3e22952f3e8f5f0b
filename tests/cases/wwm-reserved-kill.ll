; RUN: llc -O0 -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -verify-machineinstrs %s -o -
; The right answer: no error, WWM registers are reserved and the verifier passes.
declare amdgpu_gfx i64 @g(i64)
define amdgpu_gfx void @f(ptr addrspace(1) inreg %p, i64 %v) {
  %x = call i64 @llvm.amdgcn.set.inactive.i64(i64 %v, i64 1)
  %c = call amdgpu_gfx i64 @g(i64 %x)
  %s = xor i64 %c, %x
  %w = call i64 @llvm.amdgcn.strict.wwm.i64(i64 %s)
  store i64 %w, ptr addrspace(1) %p
  ret void
}
