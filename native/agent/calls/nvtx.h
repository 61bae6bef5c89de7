#pragma once

namespace symscope::agent {

// Fills in NVTX's function tables. `getExportTable` is NVTX's own; returns whether it worked.
bool injectNvtx(const void* (*getExportTable)(unsigned));

// Writes the ranges that began before CUDA did.
void recordEarlyRanges(bool areFromThisRun);

} // namespace symscope::agent
