#include "agent/state/queued_work.h"

#include <algorithm>

namespace symscope::agent {

WorkSerial QueuedWork::Pending::queuedThrough() const {
  return open.empty() ? newest : WorkSerial{numberOf(open.front()) - 1};
}

WorkSerial QueuedWork::note(const Stream& stream, Needs needs) {
  newest_ = WorkSerial{numberOf(newest_) + 1};
  const auto [entry, isNew] = pending_.try_emplace(stream.id);
  Pending& pending = entry->second;
  if (isNew) {
    pending.stream = stream;
    pending.oldest = newest_;
  }
  pending.newestOnSm = needs == Needs::Sm ? newest_ : pending.newestOnSm;
  return pending.newest = newest_;
}

WorkSerial QueuedWork::open(const Stream& stream, Needs needs) {
  note(stream, needs);
  return find(stream.id)->open.emplace_back(newest_);
}

void QueuedWork::close(StreamId stream, WorkSerial serial) {
  if (Pending* pending = find(stream)) {
    std::erase(pending->open, serial);
  }
}

void QueuedWork::noteLoad(StreamId stream, const SmLoad& load) {
  if (load.blocks != 0) {
    Pending& pending = pending_.at(stream);
    pending.load = pending.newestLoading >= pending.oldest ? pending.load.either(load) : load;
    pending.newestLoading = pending.newest;
  }
}

SmLoad QueuedWork::loadBesides(StreamId stream) const {
  SmLoad load;
  for (const auto& [id, pending] : pending_) {
    if (id != stream && pending.newestLoading >= pending.oldest) {
      load = load.both(pending.load);
    }
  }
  return load;
}

WorkSerial QueuedWork::queuedThrough(StreamId stream) const {
  WorkSerial through = newest_;
  for (const auto& [id, pending] : pending_) {
    if (!pending.open.empty() && (stream == StreamId::None || id == stream)) {
      through = std::min(through, pending.queuedThrough());
    }
  }
  return through;
}

void QueuedWork::noteDone(StreamId stream, WorkSerial through) {
  Pending* pending = find(stream);
  if (pending == nullptr) {
    return;
  }
  pending->oldest = std::max(pending->oldest, WorkSerial{numberOf(through) + 1});
  pending->markedThrough = pending->markedThrough > through ? pending->markedThrough : WorkSerial::None;
  if (pending->oldest > pending->newest) {
    if (pending->marker != nullptr) {
      spareMarkers_.push_back(pending->marker);
    }
    pending_.erase(stream);
  }
}

void QueuedWork::noteAllDone(WorkSerial through) {
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    noteDone(entry++->first, through);
  }
}

bool QueuedWork::isDone(StreamId stream, WorkSerial serial) const {
  const auto found = pending_.find(stream);
  return found == pending_.end() || found->second.oldest > serial;
}

bool QueuedWork::isDoneThrough(WorkSerial serial) const {
  return std::ranges::none_of(pending_, [&](const auto& entry) { return entry.second.oldest <= serial; });
}

bool QueuedWork::canHoldUp(const Pending& other, const Stream& stream) {
  const bool bothMeetLegacy = other.stream.kind != StreamKind::NonBlocking && stream.kind != StreamKind::NonBlocking;
  return other.needsSm() || other.stream.id == stream.id || bothMeetLegacy;
}

bool QueuedWork::isClearFor(const Stream& stream) const {
  return std::ranges::none_of(pending_, [&](const auto& entry) { return canHoldUp(entry.second, stream); });
}

bool QueuedWork::needsSmBesides(StreamId stream) const {
  return std::ranges::any_of(pending_, [&](const auto& entry) {
    return entry.second.needsSm() && (entry.first != stream || !entry.second.open.empty());
  });
}

QueuedWork::Pending* QueuedWork::find(StreamId stream) {
  const auto found = pending_.find(stream);
  return found != pending_.end() ? &found->second : nullptr;
}

} // namespace symscope::agent
