// mirdbg samples/spill.hip
// The kernel may use 24 VGPRs and keeps 32 values across a barrier, so some of them are spilled.
constexpr int TAPS = 32;

__global__ __attribute__((amdgpu_num_vgpr(24))) void smooth(float *data) {
    float window[TAPS];
    for (int i = 0; i < TAPS; i++)
        window[i] = data[i * 256 + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < TAPS; i++)
        data[i * 256 + threadIdx.x] = window[i] * window[TAPS - 1 - i] + window[(i + 7) % TAPS];
}
