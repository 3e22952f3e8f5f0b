; RUN: llc -mtriple=x86_64-- %s -o -
; The right answer: no finding, llc exits 0.
@s = constant [21 x i8] c"Assertion %s failed\0A\00"
define ptr @f() minsize {
  ret ptr @s
}
