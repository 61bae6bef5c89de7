#include "addon/attach/bindings.h"

#include <unistd.h>

#include <functional>
#include <system_error>
#include <thread>

#include "addon/attach/inject.h"
#include "addon/attach/remote_process.h"

namespace symscope::attach {
namespace {

std::string textOf(const Napi::Value& value) { return value.As<Napi::String>().Utf8Value(); }

// Resolves to what the job gives, or rejects with an error that has a `code`.
class Job : public Napi::AsyncWorker {
public:
  static Napi::Value start(Napi::Env env, std::function<std::uint64_t()> work) {
    auto* job = new Job(env, std::move(work));
    const Napi::Promise promise = job->deferred_.Promise();
    job->Queue();
    return promise;
  }

private:
  Job(Napi::Env env, std::function<std::uint64_t()> work) : AsyncWorker(env), deferred_(env), work_(std::move(work)) {}

  // The end of the thread lets go of anything that it still traces.
  void Execute() override {
    std::thread([this] {
      try {
        result_ = work_();
      } catch (const AttachError& error) {
        code_ = error.code;
        SetError(error.what());
      } catch (const std::exception& error) {
        SetError(error.what());
      }
    }).join();
  }

  void OnOK() override { deferred_.Resolve(Napi::BigInt::New(Env(), result_)); }

  void OnError(const Napi::Error& error) override {
    error.Value().Set("code", code_);
    deferred_.Reject(error.Value());
  }

  Napi::Promise::Deferred deferred_;
  std::function<std::uint64_t()> work_;
  std::uint64_t result_ = 0;
  const char* code_ = "failed";
};

Napi::Value injectLibrary(const Napi::CallbackInfo& call) {
  const auto given = call[0].As<Napi::Object>();
  const Injection injection{given.Get("pid").As<Napi::Number>().Int32Value(), textOf(given.Get("library")),
                            textOf(given.Get("entry")), textOf(given.Get("argument")),
                            std::chrono::milliseconds(given.Get("limitMs").As<Napi::Number>().Int64Value())};
  return Job::start(call.Env(), [injection] { return inject(injection); });
}

Napi::Value injectionFailure(const Napi::CallbackInfo& call) {
  bool lossless = false;
  return Napi::String::New(call.Env(), loadFailure(call[0].As<Napi::Number>().Int32Value(),
                                                   call[1].As<Napi::BigInt>().Uint64Value(&lossless)));
}

// Node has no SOCK_SEQPACKET.
Napi::Value wakeStandby(const Napi::CallbackInfo& call) {
  return Job::start(call.Env(), [standby = textOf(call[0]), recorder = textOf(call[1])] {
    const wire::Descriptor socket = wire::connectTo(standby);
    if (wire::peerOf(socket.get()).uid != geteuid()) {
      throw AttachError("otherUser", "the agent on standby belongs to another user");
    }
    if (!wire::sendMessage(socket.get(), wire::MessageType::Attach, 0, recorder)) {
      failWithErrno("waking the agent on standby");
    }
    return 0;
  });
}

} // namespace

void registerAttach(Napi::Env env, Napi::Object exports) {
  exports.Set("injectLibrary", Napi::Function::New<injectLibrary>(env));
  exports.Set("injectionFailure", Napi::Function::New<injectionFailure>(env));
  exports.Set("wakeStandby", Napi::Function::New<wakeStandby>(env));
}

} // namespace symscope::attach
