; RUN: llc -mtriple=riscv64 -mattr=+m,+v -verify-machineinstrs -o - %s
;
; A sum in a group of four vector registers is kept across a call, and then its two halves are multiplied.
; Pin the sum with *, and step on to see the group spilled, reloaded and used as two groups of two.
; From riscv-insert-vsetvli on, ~ goes to the instruction that set $vl and $vtype.

declare <vscale x 4 x i32> @llvm.experimental.vector.extract.nxv4i32.nxv8i32(<vscale x 8 x i32>, i64)
declare void @other()

define <vscale x 4 x i32> @halves(<vscale x 8 x i32> %a, <vscale x 8 x i32> %b) nounwind {
  %sum = add <vscale x 8 x i32> %a, %b
  call void @other()
  %low = call <vscale x 4 x i32> @llvm.experimental.vector.extract.nxv4i32.nxv8i32(<vscale x 8 x i32> %sum, i64 0)
  %high = call <vscale x 4 x i32> @llvm.experimental.vector.extract.nxv4i32.nxv8i32(<vscale x 8 x i32> %sum, i64 4)
  %product = mul <vscale x 4 x i32> %low, %high
  ret <vscale x 4 x i32> %product
}
