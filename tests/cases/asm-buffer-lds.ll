; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 %s -o -
; The right answer: use.
define amdgpu_ps void @f(<4 x i32> inreg %r, i32 %o) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %r, ptr addrspace(3) null, i32 4, i32 %o, i32 0, i32 0, i32 0)
  ret void
}
