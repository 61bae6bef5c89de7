// GPU start times and durations, which CUPTI delivers some time after the call.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "wire/records.h"

namespace symscope::agent {

// From CUPTI's id of a graph node to its place among a replay's ops.
using NodeIndexes = std::unordered_map<std::uint64_t, std::uint32_t>;

// Callers hold the agent's lock.
class Timings {
public:
  void expect(std::uint32_t correlation, std::uint64_t op, wire::OpKind kind);
  void expectGraph(std::uint32_t correlation, std::uint64_t firstOp, std::uint32_t count,
                   std::shared_ptr<const NodeIndexes> nodes);
  std::optional<std::uint64_t> claim(std::uint32_t correlation, wire::OpKind kind, std::uint64_t graphNode);

private:
  struct Expected {
    std::uint64_t op;
    wire::OpKind kind;
    std::uint32_t remaining;
    std::shared_ptr<const NodeIndexes> nodes;
  };

  void add(std::uint32_t correlation, Expected expected);

  std::unordered_map<std::uint32_t, Expected> expected_;
};

// Call these without the agent's lock.
void startTimings();
void stopTimings();
void flushTimings(bool force);

} // namespace symscope::agent
