; RUN: llc -mtriple=x86_64-linux-gnu -stress-regalloc=3 -verify-machineinstrs -o - %s
;
; A sum is kept across a call with too few registers, and its low and high bytes are used apart.
; Pin the sum with * after selection, and step on: it goes through a spill slot into a folded reload.
; On a CMOV or a SETCC, ~ goes to the instruction that wrote the flags.

declare i32 @other(i32)

define i32 @bytes(i32 %a, i32 %b, i32 %c, i32 %d) nounwind {
  %sum = add i32 %a, %b
  %product = mul i32 %c, %d
  %mixed = xor i32 %a, %d
  %result = call i32 @other(i32 %c)
  %shifted = lshr i32 %sum, 8
  %high = and i32 %shifted, 255
  %low = and i32 %sum, 255
  %is_less = icmp ult i32 %result, %product
  %picked = select i1 %is_less, i32 %high, i32 %low
  %again = call i32 @other(i32 %picked)
  %first = add i32 %again, %sum
  %second = xor i32 %first, %mixed
  %third = sub i32 %second, %product
  %fourth = mul i32 %third, %result
  %fifth = add i32 %fourth, %b
  %sixth = xor i32 %fifth, %c
  %last = sub i32 %sixth, %picked
  ret i32 %last
}
