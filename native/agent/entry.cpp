// The agent's only exports; exports.map lists them.
#include <cstdlib>
#include <mutex>

#include "agent/calls/nvtx.h"
#include "agent/session.h"
#include "wire/messages.h"

#define SYMSCOPE_EXPORT extern "C" __attribute__((visibility("default")))

// The driver calls this from cuInit, through CUDA_INJECTION64_PATH.
SYMSCOPE_EXPORT int InitializeInjection() {
  static std::once_flag once;
  if (const char* address = std::getenv(symscope::wire::kSocketVariable)) {
    std::call_once(once, symscope::agent::startRecording, address);
  }
  return 1;
}

// Each library that uses NVTX calls this, through NVTX_INJECTION64_PATH.
SYMSCOPE_EXPORT int InitializeInjectionNvtx2(const void* (*getExportTable)(unsigned)) {
  return symscope::agent::injectNvtx(getExportTable) ? 1 : 0;
}
