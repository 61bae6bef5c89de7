// Replays a graph beside a kernel that is on every SM and waits for the host, and alone. What the program has changed
// in the executable graph must hold throughout.
// Usage: refitted kernels|update|memset|host|user-object
#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <thread>

#include "helpers.h"

constexpr int kSlots = 3;
constexpr int kThreads = 256;
// More than the agent keeps lean snapshots for.
constexpr int kReplaysAlone = 70;

using Amounts = std::array<int, kSlots>;

__device__ int totals[kSlots];

// The host's words: a flag that stops the kernel, one that it has given up, and one for each block that has begun.
__global__ void occupy(volatile int* words) {
  if (threadIdx.x == 0) {
    words[2 + blockIdx.x] = 1;
    if (!awaitFlag(words)) {
      words[1] = 1;
    }
  }
  __syncthreads();
}

__global__ void addToSlot(int slot, int amount) {
  if (threadIdx.x == 0) {
    totals[slot] += amount;
  }
}

struct Rig {
  cudaStream_t stream = newStream();
  cudaStream_t other = newStream();
  volatile int* words = newPinned(1024);
  cudaGraph_t graph = capture({1, 1, 1});
  cudaGraphNode_t nodes[kSlots]{};
  cudaGraphExec_t executable = nullptr;
  Amounts amounts{1, 1, 1};
  Amounts expected{};

  cudaGraph_t capture(const Amounts& given) const {
    cudaGraph_t result = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int slot = 0; slot < kSlots; ++slot) {
      addToSlot<<<1, kThreads, 0, stream>>>(slot, given[slot]);
    }
    CHECK(cudaStreamEndCapture(stream, &result));
    return result;
  }

  void instantiate() { CHECK(cudaGraphInstantiate(&executable, graph, 0)); }

  void setAmount(int slot, int amount) {
    void* arguments[] = {&slot, &(amounts[slot] = amount)};
    const cudaKernelNodeParams given{reinterpret_cast<void*>(addToSlot), 1, kThreads, 0, arguments};
    CHECK(cudaGraphExecKernelNodeSetParams(executable, nodes[slot], &given));
  }

  void replay(int times) {
    for (int time = 0; time < times; ++time) {
      CHECK(cudaGraphLaunch(executable, stream));
      CHECK(cudaStreamSynchronize(stream));
      std::transform(amounts.begin(), amounts.end(), expected.begin(), expected.begin(), std::plus<>());
    }
  }

  // Blocks of 1,024 threads and no shared memory leave an SM too little of it for an ordinary snapshot.
  void replayCrowded(int times, int sharedBytes = 0) {
    int smCount = 0;
    CHECK(cudaDeviceGetAttribute(&smCount, cudaDevAttrMultiProcessorCount, 0));
    std::fill_n(words, 2 + smCount, 0);
    occupy<<<smCount, 1024, sharedBytes, other>>>(words);
    while (std::count(words + 2, words + 2 + smCount, 0) != 0) {
    }
    replay(times);
    words[0] = 1;
    CHECK(cudaStreamSynchronize(other));
    EXPECT(words[1] == 0);
  }
};

// On a GPU the nodes become like branches, which an update could confuse.
void changeKernels(Rig& rig) {
#ifndef ON_FAKE_DRIVER
  CHECK(cudaGraphCreate(&rig.graph, 0));
  for (int slot = 0; slot < kSlots; ++slot) {
    void* arguments[] = {&slot, &rig.amounts[slot]};
    const cudaKernelNodeParams given{reinterpret_cast<void*>(addToSlot), 1, kThreads, 0, arguments};
    CHECK(cudaGraphAddKernelNode(&rig.nodes[slot], rig.graph, nullptr, 0, &given));
  }
#endif
  rig.instantiate();
  rig.setAmount(0, 10);
#ifndef ON_FAKE_DRIVER
  CHECK(cudaGraphNodeSetEnabled(rig.executable, rig.nodes[2], rig.amounts[2] = 0));
#endif
  rig.replayCrowded(3);
  rig.setAmount(1, 100);
  rig.replay(kReplaysAlone);
  rig.setAmount(0, 1000);
  rig.replayCrowded(3);
#ifndef ON_FAKE_DRIVER
  rig.replayCrowded(3, 40'000);
#endif
}

void update(Rig& rig) {
  rig.instantiate();
  rig.setAmount(0, 10);
  rig.replay(1);
  cudaGraphExecUpdateResultInfo result{};
  CHECK(cudaGraphExecUpdate(rig.executable, rig.capture(rig.amounts = {2, 3, 4}), &result));
  rig.replayCrowded(3);
  rig.setAmount(2, 100);
  rig.replay(kReplaysAlone);
}

#ifndef ON_FAKE_DRIVER
// The agent would take lean snapshots here, but ordinary ones have room too.
void replayNearlyCrowded(Rig& rig) {
  int mostBytes = 0;
  CHECK(cudaDeviceGetAttribute(&mostBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  CHECK(cudaFuncSetAttribute(occupy, cudaFuncAttributeMaxDynamicSharedMemorySize, mostBytes));
  rig.replayCrowded(3, mostBytes / 3 * 2);
}

void changeMemset(Rig& rig) {
  cudaMemsetParams given{nullptr, 0, 1, sizeof(int), 1, 1};
  CHECK(cudaMalloc(&given.dst, sizeof(int)));
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddMemsetNode(&node, rig.graph, &rig.nodes[kSlots - 1], 1, &given));
  rig.instantiate();
  given.value = 2;
  CHECK(cudaGraphExecMemsetNodeSetParams(rig.executable, node, &given));
  replayNearlyCrowded(rig);
  int value = 0;
  CHECK(cudaMemcpy(&value, given.dst, sizeof value, cudaMemcpyDeviceToHost));
  EXPECT(value == 2);
}

void count(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

void changeHostFunction(Rig& rig) {
  static std::atomic<int> counters[2];
  cudaHostNodeParams given{count, &counters[0]};
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddHostNode(&node, rig.graph, &rig.nodes[kSlots - 1], 1, &given));
  rig.instantiate();
  given.userData = &counters[1];
  CHECK(cudaGraphExecHostNodeSetParams(rig.executable, node, &given));
  replayNearlyCrowded(rig);
  EXPECT(counters[0] == 0 && counters[1] == 3);
}

void releaseUserObject(Rig& rig) {
  static std::atomic<int> releases;
  cudaUserObject_t object = nullptr;
  CHECK(cudaUserObjectCreate(&object, &releases, count, 1, cudaUserObjectNoDestructorSync));
  CHECK(cudaGraphRetainUserObject(rig.graph, object, 1, cudaGraphUserObjectMove));
  rig.instantiate();
  CHECK(cudaGraphDestroy(rig.graph));
  rig.replayCrowded(3);
  EXPECT(releases == 0);
  CHECK(cudaGraphExecDestroy(rig.executable));
  for (int tries = 0; releases == 0 && tries < 500; ++tries) {
    CHECK(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT(releases == 1);
}
#endif

int main(int, char** arguments) {
  const std::map<std::string, void (*)(Rig&)> scenes{
      {"kernels", changeKernels}, {"update", update},
#ifndef ON_FAKE_DRIVER
      {"memset", changeMemset},   {"host", changeHostFunction}, {"user-object", releaseUserObject},
#endif
  };
  Rig rig;
  preload(occupy, addToSlot);
  size_t nodeCount = kSlots;
  CHECK(cudaGraphGetNodes(rig.graph, rig.nodes, &nodeCount));
  scenes.at(arguments[1])(rig);
  Amounts got{};
  CHECK(cudaMemcpyFromSymbol(got.data(), totals, sizeof got));
  std::printf("%d %d %d\n", got[0], got[1], got[2]);
  EXPECT(got == rig.expected);
  truth::last("totals", got);
  return 0;
}
