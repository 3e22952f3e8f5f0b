; RUN: llc -mtriple=riscv64 -mattr=+v -o - %s
; LLC: 19
; FIXED-IN: 22
; FIRST-BAD-PASS: riscv-insert-vsetvli
; MISSED: no simulated instruction traps, so no run can observe the difference
; A call may leave vtype illegal, and a whole-register move traps in that state, so a vsetvli must come first.
; The output moves the result into v8 after the call with no vsetvli anywhere in the function.
declare void @tick()
define riscv_vector_cc <vscale x 2 x i32> @vector_move_after_call(<vscale x 2 x i32> %a, <vscale x 2 x i32> %b) nounwind {
  call riscv_vector_cc void @tick()
  ret <vscale x 2 x i32> %b
}
