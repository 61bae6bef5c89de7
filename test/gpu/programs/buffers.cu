// Every kind of allocation, reached through a kernel argument. Run with --buffers --buffer-budget 16M.
#include <array>

#include "driver_calls.h"
#include "truth.h"

using Row = std::array<int, 8>;

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount + threadIdx.x; }

__global__ void addThroughTable(int** table) { table[0][threadIdx.x] += 1; }

int launches = 0;

Row rowOf(int first, int step) {
  Row row;
  for (int index = 0; index < 8; ++index) {
    row[index] = first + step * index;
  }
  return row;
}

void exercise(void* memory, int seed, cudaStream_t stream = nullptr, truth::Need need = truth::Need::Exact) {
  const Row start = rowOf(seed, 0);
  CHECK(cudaMemcpyAsync(memory, start.data(), sizeof start, cudaMemcpyDefault, stream));
  for (int round = 0; round < 2; ++round) {
    add<<<1, 8, 0, stream>>>(static_cast<int*>(memory), 5);
    truth::around(truth::launch(++launches), "arg0[0:8]", rowOf(seed + 5 * round, round),
                  rowOf(seed + 5 * (round + 1), round + 1), need);
  }
}

void exerciseMapped() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t size = 0;
  CUmemGenericAllocationHandle physical = 0;
  CUdeviceptr address = 0;
  CHECK(DRIVER(cuMemGetAllocationGranularity)(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(DRIVER(cuMemCreate)(&physical, size, &properties, 0));
  CHECK(DRIVER(cuMemAddressReserve)(&address, size, 0, 0, 0));
  CHECK(DRIVER(cuMemMap)(address, size, 0, physical, 0));
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CHECK(DRIVER(cuMemSetAccess)(address, size, &access, 1));
  exercise(reinterpret_cast<void*>(address), 700);
  CHECK(cudaDeviceSynchronize());
  CHECK(DRIVER(cuMemUnmap)(address, size));
  CHECK(DRIVER(cuMemRelease)(physical));
}

int main() {
  void* first = nullptr;
  void* reused = nullptr;
  CHECK(cudaMalloc(&first, 4096));
  exercise(first, 100);
  CHECK(cudaFree(first));
  CHECK(cudaMalloc(&reused, 4096));
  exercise(reused, 200);
  // As a framework hands out part of a pooled block.
  exercise(static_cast<char*>(reused) + 1024, 300);

  void* memory = nullptr;
  size_t pitch = 0;
  CHECK(cudaMallocPitch(&memory, &pitch, 100, 7));
  exercise(static_cast<char*>(memory) + 2 * pitch, 400);
  CHECK(cudaMallocManaged(&memory, 4096));
  exercise(memory, 500);
  CHECK(cudaFree(memory));

  // No wait between the launches and the free, and the address comes straight back.
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaDeviceSynchronize());
  for (int round = 0; round < 20; ++round) {
    CHECK(cudaMallocAsync(&memory, 1 << 20, stream));
    exercise(memory, 600 + round, stream);
    CHECK(cudaFreeAsync(memory, stream));
  }
  CHECK(cudaStreamSynchronize(stream));
  exerciseMapped();

  int* inner = nullptr;
  int** table = nullptr;
  CHECK(cudaMalloc(&inner, sizeof(Row)));
  CHECK(cudaMalloc(&table, sizeof inner));
  CHECK(cudaMemset(inner, 0, sizeof(Row)));
  CHECK(cudaMemcpy(table, &inner, sizeof inner, cudaMemcpyHostToDevice));
  addThroughTable<<<1, 8>>>(table);
  truth::around(truth::launch(++launches), "arg0[0][0:8]", rowOf(0, 0), rowOf(1, 0));

  CHECK(cudaMalloc(&memory, 64 << 20));
  exercise(memory, 800, nullptr, truth::Need::NotCaptured);
  CHECK(cudaDeviceSynchronize());
  std::printf("launches=%d reused=%d\n", launches, first == reused);
  return 0;
}
