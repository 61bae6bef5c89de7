#include <napi.h>

#include "addon/attach/bindings.h"
#include "addon/binary/register.h"
#include "addon/capture/bindings.h"
#include "addon/probe/bindings.h"
#include "addon/recorder/bindings.h"

namespace {

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  symscope::addon::registerBinary(env, exports);
  symscope::attach::registerAttach(env, exports);
  symscope::capture::registerCapture(env, exports);
  symscope::probe::registerProbes(env, exports);
  symscope::recorder::registerRecorder(env, exports);
  return exports;
}

} // namespace

NODE_API_MODULE(symscope, initialise)
