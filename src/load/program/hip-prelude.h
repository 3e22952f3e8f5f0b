// What nearly every HIP file takes for granted, for a machine without ROCm's headers.
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define MIRDBG_BOUNDS(threads, waves, ...) \
    __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) MIRDBG_BOUNDS(__VA_ARGS__, 1, 1)

#ifndef MIRDBG_KEYWORDS_ONLY

// Without debug information of their own, these count as the line that uses them.
#define MIRDBG_BUILTIN static __attribute__((device, always_inline, nodebug))

#define MIRDBG_AXIS(axis, value) \
    MIRDBG_BUILTIN unsigned get_##axis() { return value; } \
    __declspec(property(get = get_##axis)) unsigned axis;
#define MIRDBG_TRIPLE(name, value) \
    struct mirdbg_##name { \
        MIRDBG_AXIS(x, value(x)) MIRDBG_AXIS(y, value(y)) MIRDBG_AXIS(z, value(z)) \
    }; \
    extern const __attribute__((device, weak)) mirdbg_##name name;

#define MIRDBG_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define MIRDBG_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define MIRDBG_BLOCK_SIZE(axis) __builtin_amdgcn_workgroup_size_##axis()
#define MIRDBG_BLOCKS(axis) __builtin_amdgcn_grid_size_##axis() / MIRDBG_BLOCK_SIZE(axis)
MIRDBG_TRIPLE(threadIdx, MIRDBG_THREAD)
MIRDBG_TRIPLE(blockIdx, MIRDBG_BLOCK)
MIRDBG_TRIPLE(blockDim, MIRDBG_BLOCK_SIZE)
MIRDBG_TRIPLE(gridDim, MIRDBG_BLOCKS)

MIRDBG_BUILTIN void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// clang reads the host's code too, and `kernel<<<…>>>` calls one of these.
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, void * = 0);
extern "C" int hipConfigureCall(dim3, dim3, __SIZE_TYPE__ = 0, void * = 0);

#endif
