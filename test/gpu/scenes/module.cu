// Loaded through the driver API.
namespace tuning {
__constant__ int bias;
}
__device__ int window_width;

extern "C" __global__ void offset(int* result) { *result = 100 + tuning::bias + window_width; }
