// Values that go bad on the GPU.
#include <cmath>

#include "scene.h"

__device__ double balances[4] = {1, 2, 3, 4};
__device__ float shares[8];
__device__ float mean_share;
__device__ float distances[4];
__device__ int bins[64];
__device__ int checksum = 77;
__constant__ int budget = 50;
__constant__ int stride;

__global__ void compound(double factor) { balances[threadIdx.x] *= threadIdx.x == 2 ? factor : 1.5; }

__global__ void share(int emptyGroup) {
  const float total = threadIdx.x == emptyGroup ? 0 : 4;
  shares[threadIdx.x] = total / (total * 8);
}

__global__ void averageShares() { mean_share = (shares[4] + shares[5]) / 2; }
__global__ void clearDistances() { distances[threadIdx.x] = threadIdx.x == 0 ? 0 : INFINITY; }
__global__ void relax(int node) { distances[node] = fminf(distances[node], distances[node - 1] + 2.5F); }
__global__ void measureGap(long long* gap) { *gap = (intptr_t(&checksum) - intptr_t(bins)) / intptr_t(sizeof(int)); }
__global__ void bin(long long index) { bins[index] += 1; }
__global__ void readChecksum(int* result) { *result = checksum; }

__global__ void spend(int* remaining, int* result) {
  *result = budget;
  *remaining = budget - 20;
}

__global__ void gather(const int* values, int row, int* result) { *result = values[1LL * row * stride]; }

SCENE(overflow_to_infinity) {
  for (int year = 0; year < 5; ++year) {
    compound<<<1, 4>>>(broken ? 1e100 : 1e10);
  }
  double result[4];
  cudaMemcpyFromSymbol(result, balances, sizeof result);
  return std::isfinite(result[2]);
}

SCENE(nan_that_spreads) {
  for (int round = 0; round < 3; ++round) {
    share<<<1, 8>>>(broken && round >= 1 ? 5 : -1);
    averageShares<<<1, 1>>>();
  }
  float mean = 0;
  cudaMemcpyFromSymbol(&mean, mean_share, sizeof mean);
  return mean == 0.125F;
}

// The last node cannot be reached, and stays infinite.
SCENE(infinity_as_sentinel) {
  for (int search = 0; search < 2; ++search) {
    clearDistances<<<1, 4>>>();
    relax<<<1, 1>>>(1);
    relax<<<1, 1>>>(2);
  }
  float result[4];
  cudaMemcpyFromSymbol(result, distances, sizeof result);
  return result[2] == 5 && std::isinf(result[3]);
}

// The index is measured, so that it lands on the other symbol wherever the driver has put that.
SCENE(index_out_of_bounds) {
  long long* gap = newResult<long long>();
  int* result = newResult<int>();
  measureGap<<<1, 1>>>(gap);
  bin<<<1, 1>>>(broken ? fetch(gap) : 63);
  readChecksum<<<1, 1>>>(result);
  return fetch(result) == 77;
}

SCENE(kernel_writes_constant) {
  int* result = newResult<int>();
  void* remaining = newResult<int>();
  if (broken) {
    cudaGetSymbolAddress(&remaining, budget);
  }
  for (int round = 0; round < 2; ++round) {
    spend<<<1, 1>>>(static_cast<int*>(remaining), result);
  }
  int left = 0;
  cudaMemcpyFromSymbol(&left, budget, sizeof left);
  return left == 50;
}

SCENE(fault_from_stride) {
  const int* values = newResult<int>(16);
  int* result = newResult<int>();
  for (int row = 0; row < 3; ++row) {
    const int step = broken && row == 2 ? 2'000'000'000 : 4;
    cudaMemcpyToSymbol(stride, &step, sizeof step);
    gather<<<1, 1>>>(values, row * (broken ? row * row : 1), result);
  }
  return cudaDeviceSynchronize() == cudaSuccess;
}
