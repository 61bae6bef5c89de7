// GPU start times and durations, which CUPTI delivers some time after the call.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "wire/records.h"

namespace symscope::agent {

// From CUPTI's id of a graph node to its place among a replay's ops.
using NodeIndexes = std::unordered_map<std::uint64_t, std::uint32_t>;

// CUPTI never says which ids it gives the nodes of a child graph, so they are known by what they run.
struct ChildNode {
  std::uint32_t index;
  wire::OpKind kind;
  std::size_t nameHash;
};

struct ReplayNodes {
  std::shared_ptr<const NodeIndexes> indexes;
  std::vector<ChildNode> children; // in the order in which they run
};

struct Activity {
  wire::OpKind kind;
  std::uint32_t correlation;
  std::uint64_t graphNode;
  std::size_t nameHash; // of a kernel in a graph
  std::uint64_t startNs;
  std::uint64_t endNs;
};

// Launching threads only append to a queue. The matching is done apart from the agent's lock, so they never wait for
// it.
class Timings {
public:
  // The caller of these two holds the agent's lock.
  void expect(std::uint32_t correlation, std::uint64_t op, wire::OpKind kind);
  void expectGraph(std::uint32_t correlation, std::uint64_t firstOp, std::uint32_t count, ReplayNodes nodes);
  // Call without it.
  std::vector<wire::Timing> match(std::span<const Activity> activities);

private:
  struct Expected {
    std::uint32_t correlation;
    std::uint32_t remaining;
    std::uint64_t op;
    wire::OpKind kind;
    std::unique_ptr<ReplayNodes> nodes;
  };

  void enqueue(Expected expected);
  void takeQueued();
  std::optional<std::uint64_t> claim(const Activity& activity);

  std::vector<Expected> queued_;
  // Guards what follows, and is taken before the agent's lock.
  std::mutex matchLock_;
  std::vector<Expected> taken_;
  std::unordered_map<std::uint32_t, Expected> expected_;
};

// Call these without the agent's lock.
void startTimings();
void stopTimings();
void flushTimings(bool force);

} // namespace symscope::agent
