// Which of a context's streams have work that has not been seen to finish.
//
// Each piece of work gets the next serial, so "all that was queued by now" is one number.
#pragma once

#include <map>
#include <vector>

#include "agent/state/sm_room.h"
#include "agent/state/stream.h"

namespace symscope::agent {

enum class WorkSerial : std::uint64_t { None };

// Whether work needs room on an SM, as kernels and snapshots do. Copies and waits are taken to need none.
enum class Needs : std::uint8_t { NoSm, Sm };

class QueuedWork {
public:
  struct Pending {
    Stream stream;
    // Nothing before `oldest` is unfinished.
    WorkSerial oldest{};
    WorkSerial newest{};
    WorkSerial newestOnSm{};
    // What any of its kernels up to `newestLoading` may hold.
    SmLoad load;
    WorkSerial newestLoading{};
    // Calls that have been noted, but may not have reached the stream yet. Ascending.
    std::vector<WorkSerial> open;
    // An event of the agent's that follows the stream's work up to `markedThrough`, unless that is None.
    CUevent marker = nullptr;
    WorkSerial markedThrough{};
    // The program has destroyed the stream, so only the marker can tell.
    bool isDestroyed = false;

    [[nodiscard]] bool needsSm() const { return newestOnSm >= oldest; }
    // A wait that begins now covers the work up to here.
    [[nodiscard]] WorkSerial queuedThrough() const;
  };

  // At a call's entry, and at its exit.
  WorkSerial open(const Stream& stream, Needs needs);
  void close(StreamId stream, WorkSerial serial);
  // For work that no snapshot depends on, so that the two moments need not be told apart.
  WorkSerial note(const Stream& stream, Needs needs);

  // Of the stream's newest work.
  void noteLoad(StreamId stream, const SmLoad& load);
  // What the unfinished kernels of all other streams may hold. With None, those of all streams.
  [[nodiscard]] SmLoad loadBesides(StreamId stream) const;

  [[nodiscard]] WorkSerial newest() const { return newest_; }
  // A wait for the stream, or with None for the context, that begins now covers the work up to here.
  [[nodiscard]] WorkSerial queuedThrough(StreamId stream) const;
  void noteDone(StreamId stream, WorkSerial through);
  void noteAllDone(WorkSerial through);

  [[nodiscard]] bool isDone(StreamId stream, WorkSerial serial) const;
  [[nodiscard]] bool isDoneThrough(WorkSerial serial) const;
  // Whether a snapshot on this stream could start at once, with nothing to wait for and no kernel in its way.
  [[nodiscard]] bool isClearFor(const Stream& stream) const;
  [[nodiscard]] bool needsSmBesides(StreamId stream) const;
  // Whether work on `other` can hold up a snapshot on `stream`.
  static bool canHoldUp(const Pending& other, const Stream& stream);

  [[nodiscard]] const std::map<StreamId, Pending>& all() const { return pending_; }
  Pending* find(StreamId stream);

  // Markers whose work has finished, for use on any stream.
  std::vector<CUevent>& spareMarkers() { return spareMarkers_; }

private:
  std::map<StreamId, Pending> pending_;
  WorkSerial newest_{};
  std::vector<CUevent> spareMarkers_;
};

} // namespace symscope::agent
