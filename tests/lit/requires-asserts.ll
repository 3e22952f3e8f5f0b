; RUN: llc -mtriple=x86_64-- -stats %s -o /dev/null 2>&1 | FileCheck %s
; mirdbg runs requires-asserts.ll (llc-22). Right: not run, needs assertions.
; REQUIRES: asserts
; CHECK: asm-printer - Number of machine instrs printed
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
