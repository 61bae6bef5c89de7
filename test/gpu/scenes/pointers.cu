// Pointers kept in symbols.
#include <vector>

#include "scene.h"

struct Mesh {
  int count;
  const int* heights;
  const int* hostHeights;
};

__constant__ Mesh mesh;
__constant__ const int* rows[2];
__device__ const int* cursor;
__device__ int spare[4] = {9, 9, 9, 9};
__constant__ float kernel_weights[2];

__global__ void lastHeight(int* result) { *result = mesh.heights[mesh.count - 1]; }
__global__ void addRows(int* result) { *result = rows[0][0] + rows[1][0]; }
__global__ void readCursor(int* result) { *result = *cursor + spare[3]; }
__global__ void addWeights(float* result) { *result = kernel_weights[0] + kernel_weights[1]; }

static int* onDevice(const std::vector<int>& values) {
  int* copy = newResult<int>(values.size());
  cudaMemcpy(copy, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
  return copy;
}

static int run(void (*kernel)(int*)) {
  static int* result = newResult<int>();
  kernel<<<1, 1>>>(result);
  return fetch(result);
}

SCENE(pointer_left_after_growth) {
  int* small = onDevice({1, 2});
  Mesh shape{2, small, nullptr};
  cudaMemcpyToSymbol(mesh, &shape, sizeof shape);
  const int before = run(lastHeight);
  shape = {3, onDevice({1, 2, 7}), nullptr};
  cudaFree(small);
  cudaMemcpyToSymbol(mesh, &shape, broken ? sizeof shape.count : sizeof shape);
  return before == 2 && run(lastHeight) == 7;
}

// The correct one uses pinned memory, which the GPU can read.
SCENE(stack_pointer_in_table) {
  int onStack = 5;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, sizeof *pinned);
  *pinned = 5;
  const int* table[2] = {onDevice({4}), broken ? &onStack : pinned};
  cudaMemcpyToSymbol(rows, table, sizeof table);
  return run(addRows) == 9;
}

SCENE(pointer_to_stand_in) {
  void* address = spare;
  if (!broken) {
    cudaGetSymbolAddress(&address, spare);
  }
  cudaMemcpyToSymbol(cursor, &address, sizeof address);
  return run(readCursor) == 18;
}

SCENE(half_of_field) {
  const Mesh shape{1, onDevice({6}), nullptr};
  cudaMemcpyToSymbol(mesh, &shape, broken ? sizeof shape.count + sizeof shape.heights : sizeof shape);
  return run(lastHeight) == 6;
}

SCENE(data_in_pointer) {
  const int* values = onDevice({3, 4});
  if (broken) {
    cudaMemcpyToSymbol(cursor, values, sizeof values, 0, cudaMemcpyDeviceToDevice);
  } else {
    cudaMemcpyToSymbol(cursor, &values, sizeof values);
  }
  return run(readCursor) == 12;
}

SCENE(pointer_never_set) {
  const int* values = onDevice({3});
  if (!broken) {
    cudaMemcpyToSymbol(cursor, &values, sizeof values);
  }
  return run(readCursor) == 12;
}

SCENE(address_for_data) {
  const std::vector<float> weights{0.25F, 0.5F};
  float* result = newResult<float>();
  cudaMemcpyToSymbol(kernel_weights, broken ? static_cast<const void*>(&weights) : weights.data(), 2 * sizeof(float));
  addWeights<<<1, 1>>>(result);
  return fetch(result) == 0.75F;
}

// One struct serves both sides, and the kernel leaves the host's pointer alone.
SCENE(unused_host_pointer) {
  const std::vector<int> heights{2, 8};
  const Mesh shape{2, onDevice(heights), heights.data()};
  cudaMemcpyToSymbol(mesh, &shape, sizeof shape);
  return run(lastHeight) == 8;
}
