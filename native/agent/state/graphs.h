// What the agent knows of the program's executable graphs.
#pragma once

#include "agent/state/module.h"
#include "agent/state/queued_work.h"
#include "agent/state/timings.h"
#include "agent/state/transfer.h"

namespace symscope::agent {

// A node that each replay lists as an op: a kernel, a copy, a memset, or an event's record or wait.
struct GraphNode {
  enum class Kind : std::uint8_t { Kernel, Transfer, EventRecord, EventWait };

  CUgraphNode handle = nullptr;
  Kind kind = Kind::Kernel;
  bool enabled = true;

  KernelPtr kernel;
  wire::LaunchDetail shape{};
  std::vector<std::byte> arguments;
  // A kernel may change its arguments on the GPU.
  bool isDeviceUpdatable = false;
  bool isCooperative = false;
  SiteId site{};
  // Of a copy or memset, only the blocks that it had when it was captured.
  Reach reach;
  // What its snapshots cover, or null. Only a kernel has them: one beside a copy or memset would make that wait for an
  // SM.
  RegionSetPtr set;
  // The snapshot before it must cover its buffers too, and not only its symbols.
  bool wantsWholeSetBefore = false;
  // The node whose after snapshot is this one's before, if one is.
  std::optional<std::uint32_t> chainedTo;
  SnapshotFit fit{};

  Transfer transfer;
  CUevent event = nullptr;
};

struct NodeRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// What an update of a graph cannot change.
struct GraphShape {
  // Of all its nodes, listed or not, in dependency order.
  std::vector<CUgraphNode> handles;
  std::unordered_map<CUgraphNode, NodeRange> childGraphs;
  // Its nodes are not one chain.
  bool branching = false;
  // It has work that may write but cannot be listed, such as a conditional's body.
  bool hasOpaqueNodes = false;
  // It has waits or signals that cannot be listed, such as semaphores and host functions.
  bool hasSignals = false;
  bool recordsEvents = false;
  bool needsSm = false;
  // Every node comes after a kernel or is one, so nothing in it can run while the GPU is full.
  bool startsWithKernels = true;
  std::uint64_t allocatedBytes = 0;

  // The host may then take its kernels for finished before the whole replay is.
  [[nodiscard]] bool tellsHostOfProgress() const { return hasSignals || recordsEvents; }
};

// What the nodes' kernels may hold at one time. Call with the recording's lock.
SmLoad loadOfNodes(std::span<const GraphNode> nodes, bool mayRunAtOnce, const Sms& sms);

struct Graph {
  struct Replay {
    StreamId stream{};
    WorkSerial serial{};
  };

  GraphId id{};
  Context* context = nullptr;
  std::vector<GraphNode> nodes; // in dependency order, child graphs included
  GraphShape shape;
  std::shared_ptr<const NodeIndexes> nodeIndexes;

  RegionSetPtr set;        // all that its snapshot nodes cover; null unless it has some
  std::uint64_t state = 0; // the GPU address of its GraphState
  // The GPU address of its snapshots' DigestSums: one lot for a chain, and one for each node where branches run at
  // once.
  std::uint64_t digestSums = 0;
  bool disabled = false;
  std::uint32_t replays = 0;
  Replay lastReplay;
  // The count of replays when other streams' kernels last may have held every SM.
  std::optional<std::uint32_t> lastCrowdedReplay;
  // Of the program's graph, without snapshot nodes. Null once it no longer tells what a replay does. The driver
  // cannot be called wherever a Graph may end, so replaceCopy destroys it.
  CUgraph copy = nullptr;
  // The copy's, in the order of shape.handles. Empty until the program first changes a node.
  std::vector<CUgraphNode> handlesInCopy;

  [[nodiscard]] bool snapshotsRun() const { return set && !disabled; }
};
using GraphPtr = std::shared_ptr<Graph>;

class Graphs {
public:
  void add(CUgraphExec handle, GraphPtr graph) { graphs_[handle] = std::move(graph); }
  void remove(CUgraphExec handle) { graphs_.erase(handle); }
  void removeIn(const Context& context);

  [[nodiscard]] GraphPtr find(CUgraphExec handle) const;
  // Those that have snapshot nodes, whether or not these still run.
  [[nodiscard]] std::vector<GraphPtr> instrumented() const;
  // Those whose replays would read the region.
  [[nodiscard]] std::vector<GraphPtr> covering(const Region& region) const;

  // The program makes calls that the agent cannot follow.
  void noteUnseenCalls() { mayChangeUnseen_ = true; }
  [[nodiscard]] bool mayChangeUnseen() const { return mayChangeUnseen_; }

private:
  bool mayChangeUnseen_ = false;
  std::unordered_map<CUgraphExec, GraphPtr> graphs_;
};

} // namespace symscope::agent
