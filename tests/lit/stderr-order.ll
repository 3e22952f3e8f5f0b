; RUN: llc -mtriple=x86_64-- %s -o - -time-passes 2>&1 | FileCheck %s
; mirdbg runs stderr-order.ll (llc-22). Right: passes.
; CHECK: leal
; CHECK: Pass execution timing report
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
