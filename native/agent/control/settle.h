// The service thread's own GPU work. Call these with the gate shut and no call open.
#pragma once

#include "agent/control/drain.h"
#include "agent/link/journal.h"
#include "agent/state/context.h"

namespace symscope::agent {

Drain drainContext(Context& context, std::chrono::milliseconds limit);

// Lets every context finish, and snapshots all that may have changed. False if one is still busy.
bool settle(wire::CheckpointReason reason, std::chrono::milliseconds limit);

// After settle(). Throws std::runtime_error, with a message for the user.
void editRegion(std::uint32_t regionId, std::uint64_t offsetBytes, ByteSpan bytes);

// The agent has seen a stream finish or, with stream 0, the context. Any thread may call this.
void noteOwnWait(Context& context, std::uint32_t stream);

} // namespace symscope::agent
