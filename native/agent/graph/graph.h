// What the agent knows of an executable graph.
#pragma once

#include "agent/state/context.h"
#include "agent/state/timings.h"

namespace symscope::agent {

// A kernel, copy or memset node.
struct GraphNode {
  CUgraphNode handle = nullptr;
  wire::Op op{};
  std::vector<std::byte> arguments;
  KernelPtr kernel;
  RegionPtr written;
  bool enabled = true;
  bool snapshotted = false;
  // The node whose after snapshot is this one's before, if one is.
  std::optional<std::uint32_t> standIn;
};

struct NodeRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// Guarded by the agent's lock once it is in the agent's table.
struct Graph {
  std::uint32_t id = 0;
  Context* context = nullptr;
  std::vector<GraphNode> nodes; // in dependency order, child graphs included
  std::unordered_map<CUgraphNode, NodeRange> childGraphs;
  bool branching = false;
  bool hasOpaqueNodes = false; // work that cannot be listed, such as a conditional's body
  std::shared_ptr<const NodeIndexes> nodeIndexes;

  RegionSetPtr set;        // null unless it has snapshot nodes
  std::uint64_t state = 0; // its GraphState
  bool disabled = false;
  std::uint32_t replays = 0;

  [[nodiscard]] bool snapshotsRun() const { return set && !disabled; }
};
using GraphPtr = std::shared_ptr<Graph>;

} // namespace symscope::agent
