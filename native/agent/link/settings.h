// The recorder's choices, as docs/wire.md lists them.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace symscope::agent {

struct NameFilter {
  std::vector<std::string> included;
  std::vector<std::string> excluded;

  // A glob may fit the name as the user writes it, with or without its namespace and template arguments.
  [[nodiscard]] bool accepts(std::string_view elfName) const;
};

struct Breaks {
  // An empty one names no kernel.
  NameFilter before;
  NameFilter after;
  // Each piece of work waits for the recorder's verdict on its values.
  bool lockstep = false;

  [[nodiscard]] bool any() const { return lockstep || !before.included.empty() || !after.included.empty(); }
};

struct Settings {
  static constexpr std::uint64_t kNotGiven = std::numeric_limits<std::uint64_t>::max();
  static constexpr std::uint64_t kDefaultRingWaitMs = 2000;
  // One snapshot may then be gigabytes, and whoever asks for them would rather wait than find a gap.
  static constexpr std::uint64_t kRingWaitForBytesMs = 60'000;

  std::vector<std::string> cuptiCandidates;
  NameFilter kernels;
  NameFilter symbols;
  NameFilter bufferKernels;
  Breaks breaks;
  // Each is empty where it chooses nothing.
  std::string range;
  std::string operation;
  std::string sourceFile;
  std::uint64_t firstLine = 0;
  std::uint64_t lastLine = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t firstLaunch = 1;
  std::uint64_t lastLaunch = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t every = 1;
  // The launches at which buffers' bytes are kept. A first of 0 names no range.
  std::uint64_t firstBytesLaunch = 0;
  std::uint64_t lastBytesLaunch = std::numeric_limits<std::uint64_t>::max();
  // With 0, it depends on whether bytes were asked for.
  std::uint64_t bufferBudgetBytes = 0;
  std::uint64_t askedRingWaitMs = kNotGiven;
  bool timingsOnly = false;
  bool serialize = false;
  bool compilerSymbols = false;
  bool symbolsOnly = false;
  bool buffers = false;
  bool poison = false;
  bool allowUnchecked = false;

  static Settings parse(std::string_view body);

  [[nodiscard]] bool followsBuffers() const { return !symbolsOnly && !timingsOnly; }
  [[nodiscard]] bool asksForBytes() const { return buffers || firstBytesLaunch != 0; }
  [[nodiscard]] std::uint64_t ringWaitMs() const {
    return askedRingWaitMs != kNotGiven ? askedRingWaitMs : asksForBytes() ? kRingWaitForBytesMs : kDefaultRingWaitMs;
  }
  [[nodiscard]] bool keepsBytesAt(std::uint64_t launch) const {
    return launch >= firstBytesLaunch && launch <= lastBytesLaunch;
  }
  [[nodiscard]] bool selectsLaunch(std::uint64_t number) const {
    return number >= firstLaunch && number <= lastLaunch && (every <= 1 || (number - firstLaunch) % every == 0);
  }
};

} // namespace symscope::agent
