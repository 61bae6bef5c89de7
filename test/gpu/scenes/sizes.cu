// Copies of the wrong size or type.
#include "scene.h"

struct Probe {
  char kind;
  double depth;
};

struct __attribute__((packed)) ProbeOnDisk {
  char kind;
  double depth;
};

struct Camera {
#ifdef __CUDA_ARCH__
  float cached;
#endif
  float zoom;
};

struct Lens {
  float zoom;
};

__constant__ double knots[16];
__constant__ float gains[6];
__device__ int squares[8];
__constant__ Probe probes[3];
__constant__ Camera camera;
__constant__ Lens lens;

__global__ void readKnot(int index, double* result) { *result = knots[index]; }
__global__ void readGain(int index, double* result) { *result = gains[index]; }
__global__ void readProbe(int index, double* result) { *result = probes[index].depth; }
__global__ void readCamera(int, double* result) { *result = camera.zoom; }
__global__ void readLens(int, double* result) { *result = lens.zoom; }
__global__ void fillSquares() { squares[threadIdx.x] = threadIdx.x * threadIdx.x; }

static double run(void (*kernel)(int, double*), int index) {
  double* result = newResult<double>();
  kernel<<<1, 1>>>(index, result);
  return fetch(result);
}

static const double kKnots[16] = {0.1, 0.3, 0.7, 1.1, 1.3, 1.7, 1.9, 2.3, 2.9, 3.1, 3.7, 4.1, 4.3, 4.7, 5.3, 5.9};

// The correct one fills only as much of the table as it uses.
SCENE(count_of_used_part) {
  const int used = 5;
  cudaMemcpyToSymbol(knots, kKnots, broken ? used : used * sizeof(double));
  return run(readKnot, used - 1) == 1.3;
}

SCENE(count_in_download) {
  int result[8] = {};
  fillSquares<<<1, 8>>>();
  cudaMemcpyFromSymbol(result, squares, broken ? 8 : sizeof result);
  return result[7] == 49;
}

// The first piece alone looks like an element count.
SCENE(upload_in_pieces) {
  cudaMemcpyToSymbol(knots, kKnots, 2 * sizeof(double));
  cudaMemcpyToSymbol(knots, kKnots + 2, 14 * sizeof(double), 2 * sizeof(double));
  return run(readKnot, 15) == 5.9;
}

SCENE(floats_into_doubles) {
  float narrow[16];
  for (int index = 0; index < 16; ++index) {
    narrow[index] = kKnots[index];
  }
  if (broken) {
    cudaMemcpyToSymbol(knots, narrow, sizeof narrow);
  } else {
    cudaMemcpyToSymbol(knots, kKnots, sizeof kKnots);
  }
  return run(readKnot, 1) == 0.3;
}

// The correct one has zeros in every other place, as small whole doubles do.
SCENE(whole_doubles_into_floats) {
  const double wide[6] = {1, 3, 5, 7, 9, 11};
  const float sparse[6] = {0, 3, 0, 7, 0, 11};
  cudaMemcpyToSymbol(gains, broken ? static_cast<const void*>(wide) : sparse, sizeof gains);
  return run(readGain, 1) == 3;
}

SCENE(integers_into_floats) {
  const int whole[6] = {1, 2, 3, 4, 5, 6};
  const float converted[6] = {1, 2, 3, 4, 5, 6};
  cudaMemcpyToSymbol(gains, broken ? static_cast<const void*>(whole) : converted, sizeof gains);
  return run(readGain, 4) == 5;
}

SCENE(packed_on_host) {
  const ProbeOnDisk packed[3] = {{'a', 1.5}, {'b', 2.5}, {'c', 3.5}};
  const Probe aligned[3] = {{'a', 1.5}, {'b', 2.5}, {'c', 3.5}};
  if (broken) {
    cudaMemcpyToSymbol(probes, packed, sizeof packed);
  } else {
    cudaMemcpyToSymbol(probes, aligned, sizeof aligned);
  }
  return run(readProbe, 1) == 2.5;
}

SCENE(member_only_on_device) {
  if (broken) {
    Camera wanted{};
    wanted.zoom = 2;
    cudaMemcpyToSymbol(camera, &wanted, sizeof wanted);
    return run(readCamera, 0) == 2;
  }
  const Lens wanted{2};
  cudaMemcpyToSymbol(lens, &wanted, sizeof wanted);
  return run(readLens, 0) == 2;
}
