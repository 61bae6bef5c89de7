// A byte ring in shared memory with one writer (the agent, under its own lock) and one reader.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "wire/device_records.h"

namespace symscope::wire {

// The first kRingHeaderBytes of the shared memory; the bytes follow it.
struct HostRingHeader {
  alignas(64) std::atomic<std::uint64_t> writtenBytes;
  alignas(64) std::atomic<std::uint64_t> consumedBytes;
};

// The capacity comes from the mapping's size, which the other process cannot change.
class HostRing {
public:
  // The mapping is kRingHeaderBytes plus a power of two.
  explicit HostRing(std::span<std::byte> mapping)
      : header_(reinterpret_cast<HostRingHeader*>(mapping.data())), bytes_(mapping.subspan(kRingHeaderBytes)) {}

  [[nodiscard]] HostRingHeader& header() const { return *header_; }
  [[nodiscard]] std::uint64_t capacityBytes() const { return bytes_.size(); }

  void copyIn(std::uint64_t position, std::span<const std::byte> source) const {
    const std::size_t start = position & (bytes_.size() - 1);
    const std::size_t first = std::min(source.size(), bytes_.size() - start);
    std::copy_n(source.data(), first, bytes_.data() + start);
    std::copy_n(source.data() + first, source.size() - first, bytes_.data());
  }

  // The next record's lines were last touched a whole ring ago, and the writer's next unlock would wait for them.
  void prefetchForWriting(std::uint64_t position) const {
    for (std::uint64_t ahead = 0; ahead < 512; ahead += 64) {
      __builtin_prefetch(&bytes_[(position + ahead) & (bytes_.size() - 1)], 1);
    }
  }

  void copyOut(std::uint64_t position, std::span<std::byte> target) const {
    const std::size_t start = position & (bytes_.size() - 1);
    const std::size_t first = std::min(target.size(), bytes_.size() - start);
    std::copy_n(bytes_.data() + start, first, target.data());
    std::copy_n(bytes_.data(), target.size() - first, target.data() + first);
  }

private:
  HostRingHeader* header_;
  std::span<std::byte> bytes_;
};

} // namespace symscope::wire
