// Every way to launch a kernel. Needs sm_90, and -rdc for the launch from the GPU.
#include <cooperative_groups.h>

#include "driver_calls.h"
#include "truth.h"

__device__ int total;

__global__ void addOne() { atomicAdd(&total, 1); }

__global__ void addAmount(char, int amount) { atomicAdd(&total, amount); }

__global__ void addAroundGridSync() {
  atomicAdd(&total, 1);
  cooperative_groups::this_grid().sync();
  atomicAdd(&total, 1);
}

// It lets its dependents start long before it writes.
__global__ void addLate() {
  cudaTriggerProgrammaticLaunchCompletion();
  for (const long long start = clock64(); clock64() - start < 200'000;) {
  }
  atomicAdd(&total, 1);
}

__global__ void addAfterPredecessor() {
  cudaGridDependencySynchronize();
  atomicAdd(&total, 1);
}

#ifdef __CUDACC_RDC__
__global__ void launchChildren() {
  addLate<<<2, 1>>>();
  addOne<<<3, 1, 0, cudaStreamFireAndForget>>>();
  addOne<<<4, 1, 0, cudaStreamTailLaunch>>>();
}
#endif

int launches = 0;
int expected = 0;

void added(int amount) {
  CHECK(cudaGetLastError());
  truth::around(truth::launch(++launches), "total", expected, expected + amount);
  expected += amount;
}

void launchWith(void (*kernel)(), unsigned blocks, cudaLaunchAttribute attribute, cudaStream_t stream) {
  const cudaLaunchConfig_t config{dim3(blocks), dim3(1), 0, stream, &attribute, 1};
  CHECK(cudaLaunchKernelEx(&config, kernel));
}

void launchThroughDriver(cudaStream_t stream) {
  cudaFunction_t function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(addAmount)));
  struct {
    char unused = 0;
    int amount = 7;
  } packed;
  size_t packedSize = sizeof packed;
  void* pointers[] = {&packed.unused, &packed.amount};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &packedSize,
                   CU_LAUNCH_PARAM_END};
  CHECK(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, pointers, nullptr));
  added(7);
  CHECK(DRIVER(cuLaunchKernel)(function, 2, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
  added(14);
  const CUlaunchConfig config{1, 3, 1, 1, 1, 1, 64, stream};
  CHECK(DRIVER(cuLaunchKernelEx)(&config, function, pointers, nullptr));
  added(21);
}

int main() {
  cudaStream_t created = nullptr;
  CHECK(cudaStreamCreate(&created));
  for (cudaStream_t stream : {cudaStream_t{}, created}) {
    addOne<<<dim3(2, 3), dim3(4, 1, 2), 128, stream>>>();
    added(48);
    launchThroughDriver(stream);
    CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(addAroundGridSync), 8, 32, nullptr, 0, stream));
    added(512);

    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {2, 1, 1};
    launchWith(addOne, 4, attribute, stream);
    added(4);

    attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    for (int round = 0; round < 20; ++round) {
      addLate<<<1, 1, 0, stream>>>();
      added(1);
      launchWith(addAfterPredecessor, 1, attribute, stream);
      added(1);
    }
#ifdef __CUDACC_RDC__
    launchChildren<<<1, 1, 0, stream>>>();
    added(9);
#endif
    CHECK(cudaDeviceSynchronize());
  }
  int result = 0;
  CHECK(cudaMemcpyFromSymbol(&result, total, sizeof result));
  EXPECT(result == expected);
  std::printf("total=%d\n", result);
  return 0;
}
