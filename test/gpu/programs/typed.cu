// Symbols of many types, for a -g build to show with no help.
#include <cuda_fp16.h>

#include "truth.h"

enum class Shape : short { Sphere = 1, Box = 8 };

struct Body {
  Shape type;
  double mass;
  float3 size;
  unsigned solid : 1;
  unsigned layer : 5;
};

struct Scene {
  int count;
  const float* weights;
};

__constant__ Body bodies[3];
__constant__ int table[4][6];
__constant__ Scene scene;
__constant__ double* totals;
__device__ float3 points[2048];
__device__ __half gain;
__managed__ long long ticks = -9007199254740993LL;

__global__ void place(float spacing, int* placed) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  points[index] = make_float3(index * spacing, table[index % 4][index % 6], bodies[index % 3].size.z);
  if (index < scene.count) {
    totals[index] += scene.weights[index] * bodies[1].mass;
  }
  if (index == 0) {
    gain = __float2half(1.5F);
    --ticks;
    *placed = gridDim.x * blockDim.x;
  }
}

int main() {
  const Body hostBodies[3] = {
      {Shape::Box, 2.5, {1, 2, 3}, 1, 17}, {Shape::Sphere, 4, {4, 5, 6}, 0, 2}, {Shape::Box, -0.0, {7, 8, 9}, 1, 31}};
  int hostTable[4][6];
  for (int cell = 0; cell < 24; ++cell) {
    hostTable[cell / 6][cell % 6] = cell / 6 * 10 + cell % 6;
  }
  const float hostWeights[4] = {0.5F, 1, 2, 4};
  float* weights = nullptr;
  double* sums = nullptr;
  int* placed = nullptr;
  CHECK(cudaMalloc(&weights, sizeof hostWeights));
  CHECK(cudaMalloc(&sums, 4 * sizeof *sums));
  CHECK(cudaMalloc(&placed, sizeof *placed));
  CHECK(cudaMemcpy(weights, hostWeights, sizeof hostWeights, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(sums, 0, 4 * sizeof *sums));
  const Scene hostScene{4, weights};
  CHECK(cudaMemcpyToSymbol(bodies, hostBodies, sizeof hostBodies));
  CHECK(cudaMemcpyToSymbol(table, hostTable, sizeof hostTable));
  CHECK(cudaMemcpyToSymbol(scene, &hostScene, sizeof hostScene));
  CHECK(cudaMemcpyToSymbol(totals, &sums, sizeof sums));

  place<<<8, 256>>>(0.25F, placed);
  CHECK(cudaDeviceSynchronize());
  truth::around(truth::launch(1), "ticks", -9007199254740993LL, -9007199254740994LL);
  ticks = 100;
  place<<<8, 256>>>(0.5F, placed);
  CHECK(cudaDeviceSynchronize());
  truth::around(truth::launch(2), "ticks", 100LL, 99LL);
  std::printf("ticks=%lld\n", ticks);
  CHECK(cudaFree(weights));
  CHECK(cudaFree(sums));
  return 0;
}
