// Writes the host ring. Not thread-safe: callers hold the agent's lock.
//
// A full ring slows the caller for as long as the recorder makes progress. Once it stops, ops are
// dropped and counted, while what later ops depend on (entities, regions) waits in a backlog.
#pragma once

#include <chrono>
#include <deque>
#include <span>
#include <vector>

#include "agent/link/json.h"
#include "wire/host_ring.h"
#include "wire/messages.h"
#include "wire/records.h"

namespace symscope::agent {

using ByteSpan = std::span<const std::byte>;

inline void setDetail64(wire::Op& op, int word, std::uint64_t value) {
  op.detail[word] = static_cast<std::uint32_t>(value);
  op.detail[word + 1] = static_cast<std::uint32_t>(value >> 32);
}

class Journal {
public:
  static constexpr std::chrono::milliseconds kDefaultPatience{1000};

  Journal(std::span<std::byte> ringMapping, wire::SessionPage& session,
          std::chrono::milliseconds patience = kDefaultPatience)
      : ring_(ringMapping), session_(session), patience_(patience) {}

  std::uint32_t newId() { return ++session_.lastEntityId; }
  [[nodiscard]] std::uint64_t lastOpId() const { return lastOpId_; }
  [[nodiscard]] std::uint64_t droppedOps() const { return totalDroppedOps_; }
  // The recorder has been away for so long that the backlog would start to hurt the target.
  [[nodiscard]] bool overwhelmed() const { return backlogBytes_ > kMaxBacklogBytes; }

  // Fills in the id, the thread and the time. Returns the id, or 0 if the op was dropped.
  std::uint64_t writeOp(wire::Op op, ByteSpan payload = {});
  // For an op that must not be dropped, because the one before it promised it.
  std::uint64_t keepOp(wire::Op op, ByteSpan payload = {});
  void countDroppedLaunches(std::uint64_t count);

  void writeEntity(const Json& entity);
  std::uint32_t writeBlob(ByteSpan bytes);
  void writeRegion(const wire::Region& region);
  void writeTimings(std::span<const wire::Timing> timings);

  // Writes the backlog and owns up to dropped ops, if there is room. True when nothing is left.
  bool catchUp();
  // The recorder has gone: from now on nothing is written, kept or waited for.
  void close();

private:
  static constexpr std::uint64_t kMaxBacklogBytes = std::uint64_t{128} << 20;

  bool waitForRoom(std::uint64_t sizeBytes);
  bool tryWrite(wire::RecordType type, ByteSpan head, ByteSpan tail);
  void keep(wire::RecordType type, ByteSpan head, ByteSpan tail = {});
  void writeFragments(wire::RecordType type, std::uint32_t blob, ByteSpan bytes);
  void stamp(wire::Op& op) const;

  struct Waiting {
    wire::RecordType type;
    std::vector<std::byte> body;
  };

  wire::HostRing ring_;
  wire::SessionPage& session_;
  std::chrono::milliseconds patience_;
  std::uint64_t writtenBytes_ = 0;
  std::uint64_t consumedBytes_ = 0;
  bool stalled_ = false;
  bool closed_ = false;
  std::uint64_t lastOpId_ = 0;
  std::uint64_t gapOps_ = 0;
  std::uint64_t gapLaunches_ = 0;
  std::uint64_t totalDroppedOps_ = 0;
  std::deque<Waiting> backlog_;
  std::uint64_t backlogBytes_ = 0;
};

} // namespace symscope::agent
