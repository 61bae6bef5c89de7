// One op on a stream, with the snapshots around it.
#pragma once

#include "agent/agent.h"

namespace symscope::agent {

// With `serialize`, keeps other work back until this stream's has finished. Otherwise does nothing.
class Turn {
public:
  Turn();
  void end(const Stream& stream);

private:
  std::unique_lock<std::timed_mutex> held_;
};

class Work {
public:
  // Records the op and queues its before snapshot. `planner` runs under the agent's lock.
  template <typename Planner>
  Work(const Stream& stream, wire::Op op, ByteSpan payload, std::uint32_t correlation, Planner planner)
      : stream_(stream) {
    {
      const std::lock_guard guard(agent().lock);
      plan_ = planner(stream.context->coverage);
      record(op, payload, correlation);
    }
    if (op_ != 0 && plan_.snapshotsBefore()) {
      snapshot(wire::Side::Before);
    }
  }

  // 0 if the ring had no room for it.
  [[nodiscard]] std::uint64_t op() const { return op_; }

  [[nodiscard]] bool snapshotsAfter() const { return op_ != 0 && plan_.snapshotsAfter(); }

  // Call once the program's own work is queued, or has failed.
  void finish(bool hostWaited = false);

private:
  void record(wire::Op& op, ByteSpan payload, std::uint32_t correlation);
  bool snapshot(wire::Side side);

  Stream stream_;
  Plan plan_;
  std::uint64_t op_ = 0;
};

void takeCheckpoint(const Stream& stream, wire::CheckpointReason reason);

} // namespace symscope::agent
