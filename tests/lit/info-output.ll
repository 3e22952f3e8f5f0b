; RUN: llc -mtriple=x86_64-- %s -o /dev/null -time-passes -info-output-file - | FileCheck %s
; mirdbg runs info-output.ll (llc-22). Right: passes.
; CHECK: Pass execution timing report
define i32 @f(i32 %a) {
  %b = add i32 %a, 1
  ret i32 %b
}
