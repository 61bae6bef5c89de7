// The steps by which an agent leaves a process that runs on.
#pragma once

#include <cstddef>

namespace symscope::agent {

// Ends the recording and any pause. With a checkpoint, the last known values are those of this moment.
void stopRecording(bool withCheckpoint);

// Graphs with snapshot nodes need the snapshot kernel, and CUPTI for their updates, for as long as they live.
std::size_t countInstrumentedGraphs();
// Frees what such graphs do not need.
void releaseShadows();

// False, with nothing freed, while snapshots may still be queued.
bool releaseGpu();

} // namespace symscope::agent
