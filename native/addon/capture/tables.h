// Gathers ops, timings and steps, and lays them out as blocks of columns.
#pragma once

#include "addon/capture/format.h"
#include "wire/records.h"

namespace symscope::capture {

inline constexpr std::size_t kMaxTableRows = 8192;

class OpTable {
public:
  OpTable() = default;
  OpTable(std::uint64_t earlierOps, std::uint64_t earlierLaunches) : count_(earlierOps), launches_(earlierLaunches) {}

  // `op.relatedOp` is an index in the capture, and `op.hostNs` counts from its start. Gives the op's index.
  std::uint64_t add(std::uint32_t connection, const wire::Op& op, std::span<const std::byte> payload);
  Block take();

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] bool full() const { return rows_.size() >= kMaxTableRows || payloads_.size() >= kTargetBlockBytes; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t launches() const { return launches_; }

private:
  struct Row {
    wire::Op op;
    std::uint32_t connection;
    std::uint32_t payloadBytes;
  };
  std::vector<Row> rows_;
  Bytes payloads_;
  std::uint64_t count_ = 0;
  std::uint64_t launches_ = 0;
};

class TimingTable {
public:
  void add(const wire::Timing& timing) { rows_.push_back(timing); }
  Block take();

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] bool full() const { return rows_.size() >= kMaxTableRows; }

private:
  std::vector<wire::Timing> rows_;
};

struct Step {
  static constexpr std::uint32_t kAfter = 1;
  static constexpr std::uint32_t kLost = 2;

  std::uint64_t op;
  std::uint64_t start;
  std::uint64_t gpuStartNs;
  std::uint64_t gpuEndNs;
  std::uint32_t context;
  std::uint32_t flags;
};

class StepTable {
public:
  std::uint64_t add(const Step& step) {
    rows_.push_back(step);
    return ++count_;
  }
  Block take();

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] bool full() const { return rows_.size() >= kMaxTableRows; }
  [[nodiscard]] std::uint64_t count() const { return count_; }

private:
  std::vector<Step> rows_;
  std::uint64_t count_ = 0;
};

} // namespace symscope::capture
