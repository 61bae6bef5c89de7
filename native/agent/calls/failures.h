#pragma once

#include "agent/calls/call.h"

namespace symscope::agent {

struct DriverFailure {
  const char* call = nullptr;
  CUresult code = CUDA_SUCCESS;
  std::uint64_t op = 0;
};

// "Not ready" is an answer, not a failure. Both APIs give it the same number.
constexpr bool isFailure(int code) { return code != 0 && code != CUDA_ERROR_NOT_READY; }

void recordDriverFailure(const Call& call, CUresult code);
// `inner` is the last driver call that failed inside it, if any did.
void recordRuntimeFailure(const CUpti_CallbackData& data, std::string_view name, int code, const DriverFailure& inner);

} // namespace symscope::agent
