; RUN: llc -mtriple=x86_64-- %s -o - | FileCheck %s
; mirdbg runs xfail.ll (llc-22). Right: an expected failure, status 0.
; XFAIL: *
; CHECK: no_such_instruction
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
