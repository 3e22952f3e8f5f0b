; RUN: llc -mtriple=x86_64-- %s -o - | FileCheck %s -DNAME=%{s:basename}
; mirdbg runs basename.ll (llc-22). Right: passes, or not run.
; CHECK: .file "[[NAME]]"
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
