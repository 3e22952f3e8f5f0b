; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel -amdgpu-use-divergent-register-indexing -verify-machineinstrs -o - %s
;
; One insertelement with a variable index, from IR through GlobalISel to assembly, in two functions.
; Register indexing needs one index for the whole wave. Where threads disagree, regbankselect builds a
; waterfall loop, which narrows exec to the threads of one index at a time. Press f to compare the two.

define amdgpu_ps <8 x float> @divergent_index(<8 x float> %vector, float %value, i32 %index) {
  %result = insertelement <8 x float> %vector, float %value, i32 %index
  ret <8 x float> %result
}

define amdgpu_ps <8 x float> @uniform_index(<8 x float> %vector, float %value, i32 inreg %index) {
  %result = insertelement <8 x float> %vector, float %value, i32 %index
  ret <8 x float> %result
}
