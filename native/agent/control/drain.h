// Waiting for a context's work where a stream capture may be open that the agent never saw begin.
//
// Synchronising the context, or recording an event for all of it, would spoil such a capture, and
// no call tells whether there is one. Freeing memory also waits for the context, and in relaxed
// mode it leaves captures alone. It has no time limit, so it runs on a thread of its own.
#pragma once

#include <chrono>

#include "agent/cuda/driver.h"

namespace symscope::agent {

enum class Drain : std::uint8_t { Done, Busy, Faulted };

Drain drainSparingCaptures(CUcontext context, std::chrono::milliseconds limit);

// On first sight of a context in a process that was running already: work that was queued unseen could
// write during the first snapshots. False while the context must stay unrecorded. Call under the set-up lock.
bool awaitEarlierWork(CUcontext context);

} // namespace symscope::agent
