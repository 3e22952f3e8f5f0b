; RUN: llc -mtriple=x86_64-- %s -o - | FileCheck %s
; FIXME-RUN: llc -mtriple=x86_64-- %s -o - | FileCheck %s --check-prefix=BAD
; mirdbg runs prefixed-run.ll (llc-22). Right: lit runs the prefixed line too, and fails.
; CHECK: leal
; BAD: no_such_instruction
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
