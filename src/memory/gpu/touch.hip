// Thread i reads one byte of cache sector i of the slots, and writes it back if asked.
extern "C" __global__ void touch(volatile char *first, size_t stride, size_t sectors_in_slot,
                                 size_t sectors, size_t write) {
    size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= sectors) return;
    volatile char *byte = first + index / sectors_in_slot * stride + index % sectors_in_slot * 32;
    char value = *byte;
    if (write) *byte = value;
}
