// Captured and hand-built graphs, replayed, changed and updated.
#include <initializer_list>

#include "truth.h"

__constant__ int scale = 1;
__device__ int total;
__device__ int left;
__device__ int right;

__global__ void add(int amount) { total += amount * scale; }
__global__ void stepLeft() { left += total; }
__global__ void stepRight() { right += total; }

struct Model {
  int scale = 1;
  int total = 0;
  int launches = 0;

  void added(int amount, truth::Need need = truth::Need::Exact) {
    truth::around(truth::launch(++launches), "total", total, total + amount * scale, need);
    truth::before(truth::launch(launches), "scale", scale, need);
    total += amount * scale;
  }
} model;

cudaStream_t stream = nullptr;

template <typename Queue>
cudaGraph_t capture(Queue queue) {
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue();
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph, size_t expectedNodes) {
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  size_t nodes = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == expectedNodes);
  return executable;
}

cudaKernelNodeParams parametersOf(void* kernel, void** arguments = nullptr) { return {kernel, 1, 1, 0, arguments}; }

void replayCaptured() {
  int* staged = nullptr;
  CHECK(cudaMallocHost(&staged, sizeof *staged));
  const auto build = [&](int first, int second) {
    return capture([&] {
      add<<<1, 1, 0, stream>>>(first);
      CHECK(cudaMemcpyToSymbolAsync(scale, staged, sizeof *staged, 0, cudaMemcpyHostToDevice, stream));
      add<<<1, 1, 0, stream>>>(second);
    });
  };
  cudaGraph_t graph = build(1, 2);
  cudaGraphExec_t executable = instantiate(graph, 3);
  CHECK(cudaGraphDestroy(graph));
  const auto replay = [&](int times, int first, int second) {
    for (int round = 0; round < times; ++round) {
      CHECK(cudaGraphLaunch(executable, stream));
      model.added(first);
      model.scale = *staged;
      model.added(second);
    }
    CHECK(cudaStreamSynchronize(stream));
  };
  *staged = 3;
  replay(200, 1, 2);

  *staged = 5;
  cudaGraphExecUpdateResultInfo outcome{};
  CHECK(cudaGraphExecUpdate(executable, build(10, 20), &outcome));
  replay(5, 10, 20);

  cudaGraph_t shorter = capture([] { add<<<1, 1, 0, stream>>>(1); });
  EXPECT(cudaGraphExecUpdate(executable, shorter, &outcome) == cudaErrorGraphExecUpdateFailure);
  cudaGetLastError();
  replay(1, 10, 20);
  CHECK(cudaGraphExecDestroy(executable));
}

void replayHandBuilt() {
  int amount = 4;
  void* arguments[] = {&amount};
  cudaKernelNodeParams parameters = parametersOf(reinterpret_cast<void*>(add), arguments);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t first, child, last;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &parameters));
  CHECK(cudaGraphAddChildGraphNode(&child, graph, &first, 1, capture([] { add<<<1, 1, 0, stream>>>(6); })));
  CHECK(cudaGraphAddKernelNode(&last, graph, &child, 1, &parameters));
  cudaGraphExec_t executable = instantiate(graph, 3);
  const auto replay = [&](std::initializer_list<int> amounts) {
    CHECK(cudaGraphLaunch(executable, stream));
    for (const int each : amounts) {
      model.added(each);
    }
  };
  replay({4, 6, 4});
  amount = 9;
  CHECK(cudaGraphExecKernelNodeSetParams(executable, last, &parameters));
  replay({4, 6, 9});
  CHECK(cudaGraphExecChildGraphNodeSetParams(executable, child, capture([] { add<<<1, 1, 0, stream>>>(8); })));
  replay({4, 8, 9});
  CHECK(cudaGraphNodeSetEnabled(executable, first, 0));
  replay({8, 9});
  add<<<1, 1, 0, stream>>>(100);
  model.added(100);
}

void replayDiamond() {
  int amount = 1;
  void* arguments[] = {&amount};
  const cudaKernelNodeParams ends = parametersOf(reinterpret_cast<void*>(add), arguments);
  const cudaKernelNodeParams sides[] = {parametersOf(reinterpret_cast<void*>(stepLeft)),
                                        parametersOf(reinterpret_cast<void*>(stepRight))};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t top, middle[2], bottom;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&top, graph, nullptr, 0, &ends));
  CHECK(cudaGraphAddKernelNode(&middle[0], graph, &top, 1, &sides[0]));
  CHECK(cudaGraphAddKernelNode(&middle[1], graph, &top, 1, &sides[1]));
  CHECK(cudaGraphAddKernelNode(&bottom, graph, middle, 2, &ends));
  cudaGraphExec_t executable = instantiate(graph, 4);
  for (int round = 0, side = 0; round < 20; ++round) {
    CHECK(cudaGraphLaunch(executable, stream));
    model.added(1);
    truth::around(truth::launch(++model.launches), "left", side, side + model.total, truth::Need::IfExact);
    truth::around(truth::launch(++model.launches), "right", side, side + model.total, truth::Need::IfExact);
    side += model.total;
    model.added(1);
    truth::before(truth::launch(model.launches), "left", side);
    truth::before(truth::launch(model.launches), "right", side);
  }
}

// The driver will not clone a graph that allocates, so only its two ends are known.
void replayAllocating() {
  cudaGraph_t graph = capture([] {
    void* scratch = nullptr;
    CHECK(cudaMallocAsync(&scratch, 1024, stream));
    add<<<1, 1, 0, stream>>>(2);
    add<<<1, 1, 0, stream>>>(3);
    CHECK(cudaFreeAsync(scratch, stream));
  });
  cudaGraphExec_t executable = instantiate(graph, 4);
  for (int round = 0; round < 3; ++round) {
    CHECK(cudaGraphLaunch(executable, stream));
    truth::before(truth::launch(model.launches + 1), "total", model.total);
    model.added(2, truth::Need::IfExact);
    model.added(3, truth::Need::IfExact);
    truth::after(truth::launch(model.launches), "total", model.total);
  }
}

int main() {
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  replayCaptured();
  replayHandBuilt();
  replayDiamond();
  replayAllocating();
  CHECK(cudaStreamSynchronize(stream));
  int result = 0;
  CHECK(cudaMemcpyFromSymbol(&result, total, sizeof result));
  EXPECT(result == model.total);
  std::printf("total=%d launches=%d\n", result, model.launches);
  return 0;
}
