// Turns the records of one context's device ring into changes and steps.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "addon/capture/capture_writer.h"
#include "addon/recorder/op_index.h"
#include "wire/device_records.h"

namespace symscope::recorder {

class ContextLog {
public:
  ContextLog(std::uint32_t context, capture::CaptureWriter& capture, const OpIndex& ops);
  ContextLog(const ContextLog&) = delete;
  ContextLog& operator=(const ContextLog&) = delete;
  ContextLog(ContextLog&&) = delete;
  ContextLog& operator=(ContextLog&&) = delete;
  ~ContextLog();

  void addRegion(const wire::Region& region);
  void removeRegion(std::uint32_t region);
  // Takes the ring's next whole records.
  void decode(std::span<const wire::Unit> units);

private:
  // The marks of one snapshot so far.
  struct Snapshot {
    std::uint32_t marks = 0;
    bool lost = false;
    std::uint64_t startPosition = UINT64_MAX;
    std::uint64_t startNs = UINT64_MAX;
    std::uint64_t endNs = 0;

    void add(const wire::Mark& mark);
  };
  struct Completion {
    std::uint64_t position; // just past the step's last mark
    std::uint64_t step;
  };

  void applyChanges(std::span<const std::byte> record);
  void applyMark(const wire::Mark& mark);
  void complete(const wire::Mark& lastMark, const Snapshot& snapshot);
  [[nodiscard]] std::uint64_t lastStepAt(std::uint64_t position) const;

  std::uint32_t context_;
  capture::CaptureWriter* capture_;
  const OpIndex* ops_;
  std::uint64_t position_ = 0;
  std::optional<std::uint64_t> gpuOriginNs_;
  bool changesLost_ = false;
  std::unordered_map<std::uint32_t, wire::Region> regions_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Snapshot> unfinished_;
  std::deque<Completion> completions_;
};

} // namespace symscope::recorder
