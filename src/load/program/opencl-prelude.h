// OpenCL's work-item functions, for a machine without ROCm's device library. As calls they would hide most of a kernel.
#pragma clang system_header

#ifndef MIRDBG_KEYWORDS_ONLY

// Without debug information of their own, these count as the line that uses them.
#define MIRDBG_BUILTIN static __attribute__((overloadable, always_inline, nodebug))

#define MIRDBG_BY_AXIS(name, builtin, otherwise) \
    MIRDBG_BUILTIN __SIZE_TYPE__ name(unsigned axis) { \
        return axis == 0 ? builtin##_x() : axis == 1 ? builtin##_y() : axis == 2 ? builtin##_z() : otherwise; \
    }
MIRDBG_BY_AXIS(get_local_id, __builtin_amdgcn_workitem_id, 0)
MIRDBG_BY_AXIS(get_group_id, __builtin_amdgcn_workgroup_id, 0)
MIRDBG_BY_AXIS(get_local_size, __builtin_amdgcn_workgroup_size, 1)
MIRDBG_BY_AXIS(get_global_size, __builtin_amdgcn_grid_size, 1)

MIRDBG_BUILTIN __SIZE_TYPE__ get_num_groups(unsigned axis) {
    return (unsigned)get_global_size(axis) / (unsigned)get_local_size(axis);
}

// It takes the global offset to be 0.
MIRDBG_BUILTIN __SIZE_TYPE__ get_global_id(unsigned axis) {
    return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}

MIRDBG_BUILTIN void barrier(unsigned flags) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#endif
