// Taking regions out of use before their memory goes: a snapshot of freed memory would fault the target.
#pragma once

#include "agent/state/context.h"

namespace symscope::agent {

// Call before the program's own free or unload. For a stream-ordered free, pass its stream.
void retireRegions(Context& context, const std::vector<RegionPtr>& regions, const Stream* freedOn = nullptr);

// Snapshots everything once the context is idle, so that its final values are exact.
void takeFinalCheckpoint(Context& context);

} // namespace symscope::agent
