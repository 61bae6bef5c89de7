// Kernels of many shapes are on every SM and wait for a flag. A small kernel on another stream sets it, and writes a
// buffer that nothing has used before. Whether that one finds room is up to the GPU, so each case prints what happened.
// Usage: crowded_shapes one|two|graph|branches|after-another
#include <algorithm>

#include "helpers.h"

__device__ volatile int stop;
__device__ int signals;

struct Shape {
  int threads;
  int sharedBytes;
  int blocksOnSm;
};

constexpr Shape kShapes[] = {{1024, 0, 1},    {512, 0, 1},      {512, 0, 3},      {256, 0, 7},
                             {256, 0, 1},     {128, 0, 15},     {32, 0, 1},       {64, 0, 30},
                             {1024, 5000, 1}, {1024, 20000, 1}, {1024, 40000, 1}, {512, 8000, 3},
                             {256, 30000, 7}, {128, 100000, 1}, {128, 200000, 1}, {128, 60000, 2}};
constexpr int kSignalThreads[] = {1, 128, 256, 512};
constexpr size_t kBufferBytes = 256 << 10;
constexpr int kMostBlocks = 8192;
constexpr std::chrono::milliseconds kTimeToStop{40};

__global__ void serve(volatile int* begun, int tag) {
  if (threadIdx.x == 0) {
    begun[blockIdx.x] = tag;
    for (const unsigned long long start = gpuNowNs(); stop != tag && gpuNowNs() - start < kPatienceNs;) {
    }
  }
  __syncthreads();
}

__global__ void awaitAll(const volatile int* begun, int count, int tag) {
  const unsigned long long start = gpuNowNs();
  for (int block = threadIdx.x; block < count; block += blockDim.x) {
    while (begun[block] != tag && gpuNowNs() - start < kPatienceNs) {
    }
  }
}

__global__ void signal(int tag, int* fresh) {
  if (threadIdx.x == 0) {
    ++signals;
    *fresh = stop = tag;
  }
}

__global__ void idle() {}

template <typename Condition>
bool comesTrue(std::chrono::milliseconds limit, Condition condition) {
  for (const auto end = std::chrono::steady_clock::now() + limit; std::chrono::steady_clock::now() < end;) {
    if (condition()) {
      return true;
    }
  }
  return condition();
}

struct Rig {
  char** arguments;
  int smCount = 0;
  int tag = 0;
  volatile int* begun = newPinned(kMostBlocks);
  int* tagOnHost = newPinned();
  cudaStream_t servers[2] = {newStream(), newStream()};
  cudaStream_t control = newStream();
  cudaEvent_t event = newEvent();

  bool is(const char* scene) const { return truth::scene(arguments, scene); }

  void launchServers(const Shape& shape, int blocks) {
    const int first = is("two") ? blocks / 2 : blocks;
    if (is("after-another")) {
      idle<<<smCount, 256, 0, servers[0]>>>();
    }
    serve<<<first, shape.threads, shape.sharedBytes, servers[0]>>>(begun, tag);
    if (first != blocks) {
      serve<<<blocks - first, shape.threads, shape.sharedBytes, servers[1]>>>(begun + first, tag);
    }
  }

  void join(cudaStream_t from, cudaStream_t to) const {
    CHECK(cudaEventRecord(event, from));
    CHECK(cudaStreamWaitEvent(to, event));
  }

  // Whether the signal got through. If not, a copy stops the servers.
  bool play(const Shape& shape, int signalThreads, bool isSignalInGraph) {
    const int blocks = smCount * shape.blocksOnSm;
    int* fresh = nullptr;
    CHECK(cudaMalloc(&fresh, kBufferBytes));
    *tagOnHost = ++tag;
    const auto launchSignal = [&] { signal<<<1, signalThreads, 0, control>>>(tag, fresh); };
    const auto launchBranches = [&] {
      join(servers[0], control);
      launchServers(shape, blocks);
      awaitAll<<<1, std::max(signalThreads, 32), 0, control>>>(begun, blocks, tag);
      launchSignal();
      join(control, servers[0]);
    };
    cudaGraphExec_t signalling = isSignalInGraph ? captured(control, launchSignal) : nullptr;
    cudaGraphExec_t serving = is("branches") ? captured(servers[0], launchBranches)
                              : is("graph")  ? captured(servers[0], [&] { launchServers(shape, blocks); })
                                             : nullptr;
    CHECK(cudaDeviceSynchronize());

    serving != nullptr ? static_cast<void>(cudaGraphLaunch(serving, servers[0])) : launchServers(shape, blocks);
    comesTrue(kTimeToStop, [&] { return std::all_of(begun, begun + blocks, [&](int word) { return word == tag; }); });
    if (!is("branches")) {
      signalling != nullptr ? static_cast<void>(cudaGraphLaunch(signalling, control)) : launchSignal();
    }
    const bool hasStopped = comesTrue(kTimeToStop, [&] { return cudaStreamQuery(servers[0]) == cudaSuccess; });
    if (!hasStopped) {
      static cudaStream_t rescue = newStream();
      CHECK(cudaMemcpyToSymbolAsync(stop, tagOnHost, sizeof tag, 0, cudaMemcpyHostToDevice, rescue));
    }
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFree(fresh));
    return hasStopped;
  }
};

int main(int, char** arguments) {
  Rig rig{arguments};
  CHECK(cudaDeviceGetAttribute(&rig.smCount, cudaDevAttrMultiProcessorCount, 0));
  int mostSharedBytes = 0;
  CHECK(cudaDeviceGetAttribute(&mostSharedBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  CHECK(cudaFuncSetAttribute(serve, cudaFuncAttributeMaxDynamicSharedMemorySize, mostSharedBytes));
  preload(serve, awaitAll, signal, idle);
  for (const Shape& shape : kShapes) {
    int blocksOnSm = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocksOnSm, serve, shape.threads, shape.sharedBytes);
    const auto report = [&](int threads, bool isInGraph) {
      const bool hasStopped = rig.play(shape, threads, isInGraph);
      std::printf("%d x %d threads with %d bytes, signal of %d%s: %s\n", shape.blocksOnSm, shape.threads,
                  shape.sharedBytes, threads, isInGraph ? " in a graph" : "", hasStopped ? "stopped" : "hung");
    };
    if (blocksOnSm < shape.blocksOnSm) {
      continue;
    }
    for (const int threads : kSignalThreads) {
      report(threads, false);
      if (!rig.is("branches")) {
        report(threads, true);
      }
    }
  }
  truth::last("signals", rig.tag);
  return 0;
}
