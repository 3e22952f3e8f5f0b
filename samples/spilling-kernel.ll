; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -o - %s
;
; Each thread keeps a tile of 80 sums while it walks down a column. Nothing says how large a workgroup is, so it may
; have 1024 threads, and their waves get 64 VGPRs each. With "amdgpu-flat-work-group-size"="256,256" nothing spills.
define amdgpu_kernel void @tile_sums(<32 x float> addrspace(1)* %in, <32 x float> addrspace(1)* %out, <16 x float> addrspace(1)* %rest, i32 %rows) {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  br label %row
row:
  %i = phi i32 [ 0, %entry ], [ %next, %row ]
  %low = phi <32 x float> [ zeroinitializer, %entry ], [ %low.new, %row ]
  %middle = phi <32 x float> [ zeroinitializer, %entry ], [ %middle.new, %row ]
  %high = phi <16 x float> [ zeroinitializer, %entry ], [ %high.new, %row ]
  %index = add i32 %i, %thread
  %from = getelementptr <32 x float>, <32 x float> addrspace(1)* %in, i32 %index
  %x = load <32 x float>, <32 x float> addrspace(1)* %from
  %half = shufflevector <32 x float> %x, <32 x float> poison, <16 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14, i32 16, i32 18, i32 20, i32 22, i32 24, i32 26, i32 28, i32 30>
  %low.new = fadd <32 x float> %low, %x
  %middle.new = call <32 x float> @llvm.fma.v32f32(<32 x float> %x, <32 x float> %x, <32 x float> %middle)
  %high.new = fsub <16 x float> %high, %half
  %next = add i32 %i, 1024
  %more = icmp ult i32 %next, %rows
  br i1 %more, label %row, label %done
done:
  %to.low = getelementptr <32 x float>, <32 x float> addrspace(1)* %out, i32 %thread
  %to.middle = getelementptr <32 x float>, <32 x float> addrspace(1)* %to.low, i32 1024
  %to.high = getelementptr <16 x float>, <16 x float> addrspace(1)* %rest, i32 %thread
  store <32 x float> %low.new, <32 x float> addrspace(1)* %to.low
  store <32 x float> %middle.new, <32 x float> addrspace(1)* %to.middle
  store <16 x float> %high.new, <16 x float> addrspace(1)* %to.high
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare <32 x float> @llvm.fma.v32f32(<32 x float>, <32 x float>, <32 x float>)
