; RUN: llc -mtriple=aarch64-linux-gnu -verify-machineinstrs -o - %s
;
; A table lookup needs its three Q registers in a row, so they form a qqq tuple that is filled one at a time.
; No call preserves all of a Q register, so the tuple is spilled. Pin it with *, and L charts its lanes.

declare <16 x i8> @llvm.aarch64.neon.tbl3.v16i8(<16 x i8>, <16 x i8>, <16 x i8>, <16 x i8>)
declare <16 x i8> @other(<16 x i8>)

define <16 x i8> @lookup(<16 x i8> %a, <16 x i8> %b, <16 x i8> %indices, i32 %n) nounwind {
  %sum = add <16 x i8> %a, %b
  %first = call <16 x i8> @llvm.aarch64.neon.tbl3.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %sum, <16 x i8> %indices)
  %next = call <16 x i8> @other(<16 x i8> %first)
  %second = call <16 x i8> @llvm.aarch64.neon.tbl3.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %sum, <16 x i8> %next)
  %is_small = icmp slt i32 %n, 7
  %picked = select i1 %is_small, <16 x i8> %second, <16 x i8> %sum
  ret <16 x i8> %picked
}
