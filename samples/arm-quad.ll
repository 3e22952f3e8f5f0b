; RUN: llc -mtriple=armv7a-none-eabihf -mattr=+neon -verify-machineinstrs -o - %s
;
; A Q register is two D registers and four S registers. The sum is built as a whole and then read lane by lane.
; The assembly in between overwrites every D register, so the sum is spilled. Pin it with *, and step on.

define float @lanes(<4 x float> %a, <4 x float> %b, float %limit) nounwind {
  %sum = fadd <4 x float> %a, %b
  call void asm sideeffect "", "~{q0},~{q1},~{q2},~{q3},~{q4},~{q5},~{q6},~{q7},~{q8},~{q9},~{q10},~{q11},~{q12},~{q13},~{q14},~{q15}"()
  %first = extractelement <4 x float> %sum, i32 0
  %second = extractelement <4 x float> %sum, i32 1
  %last = extractelement <4 x float> %sum, i32 3
  %product = fmul float %first, %last
  %is_less = fcmp olt float %product, %limit
  %picked = select i1 %is_less, float %product, float %second
  ret float %picked
}
