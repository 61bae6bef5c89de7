// The ops that the GPU has not reached yet, with their timings.
//
// The host runs ahead of the GPU, so these are in the file well before their values. When the front of a capture is
// dropped they are written again, or the values that are kept would belong to no op.
#pragma once

#include <deque>

#include "addon/capture/change_log.h"
#include "addon/capture/tables.h"

namespace symscope::capture {

class QueuedOps {
public:
  // Past this it forgets the oldest, as it must where ops have no snapshots to wait for.
  explicit QueuedOps(std::size_t maxBytes) : maxBytes_(maxBytes) {}

  // Takes every op of the capture, in order.
  void addOp(std::uint32_t connection, const wire::Op& op, std::span<const std::byte> payload) {
    ops_.push_back({connection, op, {payload.begin(), payload.end()}});
    bytes_ += sizeof(Entry) + payload.size();
    while (bytes_ > maxBytes_) {
      forgetOldest();
    }
  }

  void addTiming(const wire::Timing& timing) {
    timings_.push_back(timing);
    while (!timings_.empty() && (timings_.front().op <= forgottenOps_ || timings_.size() > ops_.size())) {
      timings_.pop_front();
    }
  }

  void forgetThrough(std::uint64_t op) {
    while (forgottenOps_ < op && !ops_.empty()) {
      forgetOldest();
    }
  }

  // The Dropped block, then the ops and timings that it spares.
  void write(std::uint64_t droppedSteps, const BlockSink& sink) const {
    Block dropped{BlockType::Dropped};
    appendVarints(dropped.summary, {forgottenOps_, forgottenLaunches_, droppedSteps});
    sink(std::move(dropped));
    OpTable ops(forgottenOps_, forgottenLaunches_);
    for (const Entry& entry : ops_) {
      ops.add(entry.connection, entry.op, entry.payload);
      if (ops.full() || &entry == &ops_.back()) {
        sink(ops.take());
      }
    }
    TimingTable timings;
    for (const wire::Timing& timing : timings_) {
      timings.add(timing);
      if (timings.full() || &timing == &timings_.back()) {
        sink(timings.take());
      }
    }
  }

private:
  struct Entry {
    std::uint32_t connection;
    wire::Op op;
    Bytes payload;
  };

  void forgetOldest() {
    ++forgottenOps_;
    forgottenLaunches_ += ops_.front().op.kind == wire::OpKind::Launch ? 1 : 0;
    bytes_ -= sizeof(Entry) + ops_.front().payload.size();
    ops_.pop_front();
  }

  std::size_t maxBytes_;
  std::size_t bytes_ = 0;
  std::uint64_t forgottenOps_ = 0;
  std::uint64_t forgottenLaunches_ = 0;
  std::deque<Entry> ops_;
  std::deque<wire::Timing> timings_;
};

} // namespace symscope::capture
