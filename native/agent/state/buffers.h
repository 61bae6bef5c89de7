// Following pointers into allocations. Once one is reached, every snapshot in its context covers it.
#pragma once

#include "agent/state/context.h"

namespace symscope::agent {

// Every aligned word of `bytes` that points into an allocation makes that allocation a buffer.
void followPointers(Context& context, ByteSpan bytes);

// Host bytes are going to `destination`. Pointers in them are followed now if a region lies there,
// or else once the allocation there is reached.
void followUpload(Context& context, std::uint64_t destination, std::uint64_t source, std::uint64_t sizeBytes);

} // namespace symscope::agent
