// Replays a graph beside a kernel that is on every SM and waits for the host, and alone. What the program has changed
// in the executable graph must hold throughout.
// Usage: refitted kernels|update|memset|copy|events|write-value|host|any-node|child|user-object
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
// Adds a node behind the kernels with `before`, changes it to `after`, and replays.
template <typename Parameters, typename Add, typename Set>
void changeLastNode(Rig& rig, const Parameters& before, const Parameters& after, Add add, Set set) {
  cudaGraphNode_t node = nullptr;
  CHECK(add(&node, rig.graph, &rig.nodes[kSlots - 1], 1, before));
  rig.instantiate();
  CHECK(set(rig.executable, node, after));
  rig.replayCrowded(3);
  rig.replay(kReplaysAlone);
}

void changeMemset(Rig& rig) {
  int* words = newPinned();
  const cudaMemsetParams before{&words[0], 0, 1, sizeof(int), 1, 1};
  const cudaMemsetParams after{&words[1], 0, 2, sizeof(int), 1, 1};
  changeLastNode(rig, &before, &after, cudaGraphAddMemsetNode, cudaGraphExecMemsetNodeSetParams);
  EXPECT(words[0] == 0 && words[1] == 2);
}

void changeCopy(Rig& rig) {
  int* words = newPinned();
  const auto copyTo = [](int* target) {
    return cudaMemcpy3DParms{.srcPtr = {reinterpret_cast<void*>(addressOf(totals)), sizeof(int), sizeof(int), 1},
                             .dstPtr = {target, sizeof(int), sizeof(int), 1},
                             .extent = {sizeof(int), 1, 1},
                             .kind = cudaMemcpyDeviceToHost};
  };
  const cudaMemcpy3DParms before = copyTo(&words[0]);
  const cudaMemcpy3DParms after = copyTo(&words[1]);
  changeLastNode(rig, &before, &after, cudaGraphAddMemcpyNode, cudaGraphExecMemcpyNodeSetParams);
  EXPECT(words[0] == 0 && words[1] == rig.expected[0]);
}

// Only events that have both been recorded have a time between them.
void changeEvent(Rig& rig) {
  cudaEvent_t events[3];
  std::for_each(events, events + 3, [](cudaEvent_t& event) { CHECK(cudaEventCreate(&event)); });
  const auto [start, before, after] = events;
  CHECK(cudaEventRecord(start, rig.stream));
  changeLastNode(rig, before, after, cudaGraphAddEventRecordNode, cudaGraphExecEventRecordNodeSetEvent);
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, start, after));
  EXPECT(cudaEventElapsedTime(&milliseconds, start, before) != cudaSuccess);
}

void changeWriteValue(Rig& rig) {
  int* words = newPinned();
  CUcontext context = nullptr;
  CHECK(DRIVER(cuCtxGetCurrent)(&context));
  CUstreamBatchMemOpParams writes[2]{};
  for (unsigned index = 0; index < 2; ++index) {
    writes[index].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, reinterpret_cast<CUdeviceptr>(&words[index]), {7}};
  }
  const CUDA_BATCH_MEM_OP_NODE_PARAMS before{context, 1, &writes[0]};
  const CUDA_BATCH_MEM_OP_NODE_PARAMS after{context, 1, &writes[1]};
  changeLastNode(rig, &before, &after, DRIVER(cuGraphAddBatchMemOpNode), DRIVER(cuGraphExecBatchMemOpNodeSetParams));
  EXPECT(words[0] == 0 && words[1] == 7);
}

void count(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

template <typename Set>
void changeHostFunction(Rig& rig, Set set) {
  static std::atomic<int> counters[2];
  const cudaHostNodeParams before{count, &counters[0]};
  const cudaHostNodeParams after{count, &counters[1]};
  changeLastNode(rig, &before, &after, cudaGraphAddHostNode, set);
  EXPECT(counters[0] == 0 && counters[1] == rig.expected[0]);
}

cudaError_t setAsAnyNode(cudaGraphExec_t executable, cudaGraphNode_t node, const cudaHostNodeParams* given) {
  cudaGraphNodeParams any{cudaGraphNodeTypeHost};
  any.host = {given->fn, given->userData};
  return cudaGraphExecNodeSetParams(executable, node, &any);
}

// The agent cannot repeat this in its copy. It would take lean snapshots here, but ordinary ones have room too.
void changeChild(Rig& rig) {
  cudaGraphNode_t node = nullptr;
  CHECK(cudaGraphAddChildGraphNode(&node, rig.graph, &rig.nodes[kSlots - 1], 1, rig.capture({1, 1, 1})));
  rig.instantiate();
  CHECK(cudaGraphExecChildGraphNodeSetParams(rig.executable, node, rig.capture({2, 3, 4})));
  rig.amounts = {3, 4, 5};
  int mostBytes = 0;
  CHECK(cudaDeviceGetAttribute(&mostBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  CHECK(cudaFuncSetAttribute(occupy, cudaFuncAttributeMaxDynamicSharedMemorySize, mostBytes));
  rig.replayCrowded(3, mostBytes / 3 * 2);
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
      {"kernels", changeKernels},
      {"update", update},
#ifndef ON_FAKE_DRIVER
      {"memset", changeMemset},
      {"copy", changeCopy},
      {"events", changeEvent},
      {"write-value", changeWriteValue},
      {"host", [](Rig& rig) { changeHostFunction(rig, cudaGraphExecHostNodeSetParams); }},
      {"any-node", [](Rig& rig) { changeHostFunction(rig, setAsAnyNode); }},
      {"child", changeChild},
      {"user-object", releaseUserObject},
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
