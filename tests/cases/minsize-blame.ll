; RUN: llc -mtriple=x86_64-- %s -o -
; The right answer: livedebugvars takes the DBG_VALUEs out, as it does without @other.
define i32 @f(i32 %a, i32 %b) !dbg !4 {
  call void @llvm.dbg.value(metadata i32 %a, metadata !5, metadata !DIExpression()), !dbg !6
  %c = mul i32 %a, %b, !dbg !6
  call void @llvm.dbg.value(metadata i32 %c, metadata !5, metadata !DIExpression()), !dbg !6
  %d = add i32 %c, %a, !dbg !6
  ret i32 %d, !dbg !6
}
declare void @other() minsize
declare void @llvm.dbg.value(metadata, metadata, metadata)
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocalVariable(name: "c", scope: !4, file: !1, line: 1, type: !7)
!6 = !DILocation(line: 1, column: 7, scope: !4)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
