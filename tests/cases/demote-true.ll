; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 %s -o -
; The right answer: no finding.
define amdgpu_ps void @f(float %x) {
  call void @llvm.amdgcn.wqm.demote(i1 true)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float %x, float %x, float %x, i1 true, i1 true)
  ret void
}
