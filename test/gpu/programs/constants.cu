// Kernels that can write no symbol are not snapshotted, and their values must be right all the same.
#include "truth.h"

__constant__ int level;

__global__ void read(int tag, int* seen, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  seen[tag] = level;
}

int main() {
  constexpr int kOrdered = 2000;
  int* seen = nullptr;
  int* staged = nullptr;
  CHECK(cudaMalloc(&seen, (kOrdered + 2) * sizeof *seen));
  CHECK(cudaMallocHost(&staged, sizeof *staged));
  for (int tag = 0, value = 0; tag < kOrdered; ++tag) {
    if (tag % 700 == 350) {
      value = tag;
      CHECK(cudaMemcpyToSymbol(level, &value, sizeof value));
    }
    read<<<1, 1>>>(tag, seen, 0);
    truth::around(truth::tagged(tag), "level", value, value);
  }
  CHECK(cudaDeviceSynchronize());

  // The upload is issued last, but overtakes the second launch.
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) {
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }
  *staged = -1;
  read<<<1, 1, 0, streams[0]>>>(kOrdered, seen, 40'000'000);
  read<<<1, 1, 0, streams[0]>>>(kOrdered + 1, seen, 0);
  CHECK(cudaMemcpyToSymbolAsync(level, staged, sizeof *staged, 0, cudaMemcpyHostToDevice, streams[1]));
  CHECK(cudaDeviceSynchronize());
  int overtaken = 0;
  CHECK(cudaMemcpy(&overtaken, seen + kOrdered + 1, sizeof overtaken, cudaMemcpyDeviceToHost));
  truth::before(truth::tagged(kOrdered + 1), "level", overtaken, truth::Need::IfExact);
  truth::last("level", -1);
  std::puts("done");
  return 0;
}
