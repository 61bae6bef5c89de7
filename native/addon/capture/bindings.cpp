#include "addon/capture/bindings.h"

#include <zstd.h>

#include <memory>

namespace symscope::capture {
namespace {

// (frame, target): whether the frame passed its checksum and filled the target exactly.
Napi::Value decompressBlock(const Napi::CallbackInfo& call) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const auto frame = call[0].As<Napi::Uint8Array>();
  auto target = call[1].As<Napi::Uint8Array>();
  if (!context) {
    throw Napi::Error::New(call.Env(), "Out of memory");
  }
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), target.Data(), target.ByteLength(), frame.Data(), frame.ByteLength());
  return Napi::Boolean::New(call.Env(), size == target.ByteLength());
}

} // namespace

void registerCapture(Napi::Env env, Napi::Object exports) {
  exports.Set("decompressBlock", Napi::Function::New<decompressBlock>(env));
}

} // namespace symscope::capture
