; Operands that llc packs into numbers, for the test that sets their decoding against llc's assembly.
define amdgpu_kernel void @packed(ptr addrspace(1) %p, ptr addrspace(3) %shared, float %s, double %d, <2 x half> %pair) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %p, i32 %id
  %x = load volatile float, ptr addrspace(1) %at
  %y = load float, ptr addrspace(1) %at, !nontemporal !0
  %size = call float @llvm.fabs.f32(float %x)
  %minus = fneg float %size
  %other = fneg float %y
  %fused = call float @llvm.fma.f32(float %minus, float %other, float %s)
  %scaled = fmul float %fused, 0x3F847AE140000000
  %low = call float @llvm.maxnum.f32(float %scaled, float 0.0)
  %clamped = call float @llvm.minnum.f32(float %low, float 1.0)
  %bits = bitcast float %clamped to i32
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %bits, i32 273, i32 15, i32 14, i1 false)
  %quads = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %shifted, i32 177, i32 10, i32 15, i1 true)
  %mirrored = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %quads, i32 320, i32 15, i32 15, i1 false)
  %upper = lshr i32 %mirrored, 16
  %byte = and i32 %quads, 255
  %sum = add i32 %upper, %byte
  store i32 %sum, ptr addrspace(3) %shared
  fence syncscope("agent") seq_cst
  %back = load <2 x half>, ptr addrspace(3) %shared
  %swapped = shufflevector <2 x half> %back, <2 x half> poison, <2 x i32> <i32 1, i32 0>
  %negated = fneg <2 x half> %pair
  %product = fmul <2 x half> %swapped, %negated
  store volatile <2 x half> %product, ptr addrspace(1) %at
  %wide = fadd double %d, 2.5
  store volatile double %wide, ptr addrspace(1) %at
  %old = atomicrmw xchg ptr addrspace(1) %at, i32 %sum seq_cst
  store i32 %old, ptr addrspace(1) %p
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fabs.f32(float)
declare float @llvm.fma.f32(float, float, float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)

!0 = !{i32 1}
