; RUN: llc -mtriple=x86_64-- %s -o %t
; RUN: FileCheck %s --check-prefix=ONE < %t
; RUN: FileCheck %s --check-prefix=TWO < %t
; mirdbg runs second-filecheck.ll (llc-22). Right: fails, on prefix TWO.
; ONE: leal
; TWO: no_such_instruction
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
