// Device code for lifetimes.cu to load as a cubin, as PTX and as a shared library.
extern "C" {
__constant__ int step = 1;
__device__ int count = 10;

__global__ void advance(int) { count += step; }

int advanceFromLibrary(int tag, int newStep) {
  cudaMemcpyToSymbol(step, &newStep, sizeof newStep);
  advance<<<1, 1>>>(tag);
  return cudaGetLastError();
}
}
