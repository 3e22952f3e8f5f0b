; RUN: llc -mtriple=x86_64-- %s -o - | grep no_such_instruction
; RUN: llc -mtriple=x86_64-- -filetype=obj %s -o - | llvm-objdump -d - | FileCheck %s
; RUN: llc -mtriple=x86_64-- %s -o - | not FileCheck %s --check-prefix=THERE
; mirdbg runs unrun-checker.ll (llc-22). Right: all three fail in lit, so no verdict.
; CHECK: no_such_instruction
; THERE: leal
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
