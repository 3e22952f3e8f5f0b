; In the form of `clang -O2 -gline-tables-only`. The tests fill in the triple, the processor and its features.
source_filename = "dot.c"
target triple = "TRIPLE"

@calls = internal global i32 7, align 4

define dso_local void @dot(i32 noundef %0, ptr noalias noundef readonly %1, ptr noalias noundef %2) local_unnamed_addr #0 !dbg !5 {
  %4 = icmp sgt i32 %0, 0, !dbg !7
  br i1 %4, label %5, label %15, !dbg !7

5:
  %6 = phi i32 [ 0, %3 ], [ %13, %5 ]
  %7 = phi i32 [ 0, %3 ], [ %11, %5 ]
  %8 = getelementptr inbounds i32, ptr %1, i32 %6, !dbg !8
  %9 = load i32, ptr %8, align 4, !dbg !8, !tbaa !10
  %10 = mul nsw i32 %9, %6, !dbg !8
  %11 = add nsw i32 %10, %7, !dbg !8
  %12 = getelementptr inbounds i32, ptr %2, i32 %6, !dbg !9
  store i32 %11, ptr %12, align 4, !dbg !9, !tbaa !10
  %13 = add nuw nsw i32 %6, 1, !dbg !7
  %14 = icmp eq i32 %13, %0, !dbg !7
  br i1 %14, label %15, label %5, !dbg !7

15:
  ret void, !dbg !9
}

define dso_local i32 @caller(ptr noundef %0) local_unnamed_addr #0 {
  %2 = load i32, ptr @calls, align 4, !tbaa !10
  call void @dot(i32 noundef %2, ptr noundef %0, ptr noundef @calls)
  ret i32 %2
}

attributes #0 = { nounwind "no-trapping-math"="true" "target-cpu"="PROCESSOR" "target-features"="FEATURES" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}
!llvm.ident = !{!4}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "dot.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = !{!"a compiler"}
!5 = distinct !DISubprogram(name: "dot", scope: !1, file: !1, line: 1, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DISubroutineType(types: !{})
!7 = !DILocation(line: 2, column: 3, scope: !5)
!8 = !DILocation(line: 3, column: 9, scope: !5)
!9 = !DILocation(line: 4, column: 10, scope: !5)
!10 = !{!11, !11, i64 0}
!11 = !{!"int", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
