#pragma once

#include <napi.h>

namespace symscope::attach {

void registerAttach(Napi::Env env, Napi::Object exports);

} // namespace symscope::attach
