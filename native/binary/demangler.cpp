#include "binary/demangler.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <string_view>

// Unlike __cxa_demangle it takes no lock and no heap memory, so it can be left at any moment.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char*, void (*)(const char*, std::size_t, void*), void*);

namespace symscope::binary {
namespace {

using Outcome = Demangling::Outcome;

// The demangler's own limit.
constexpr std::size_t kMaxMangledBytes = 1024;
constexpr std::size_t kMaxTextBytes = std::size_t{64} * 1024;
constexpr long kMaxCpuNs = 20'000'000;
constexpr long kPollNs = 5'000'000;
constexpr long kSecondNs = 1'000'000'000;
// A file can hold any number of such names.
constexpr int kMaxTimeouts = 100;

struct Work {
  const char* mangled;
  Outcome outcome;
  std::size_t sizeBytes;
  std::jmp_buf full;
  std::array<char, kMaxTextBytes> text;
};

void append(const char* piece, std::size_t sizeBytes, void* opaque) {
  Work& work = *static_cast<Work*>(opaque);
  if (sizeBytes > kMaxTextBytes - work.sizeBytes) {
    std::longjmp(work.full, 1); // NOLINT(cert-err52-cpp): an exception would have to pass through C.
  }
  std::memcpy(work.text.data() + work.sizeBytes, piece, sizeBytes);
  work.sizeBytes += sizeBytes;
}

void perform(Work& work) {
  if (setjmp(work.full) == 0) { // NOLINT(cert-err52-cpp)
    const bool isDone = __gcclibcxx_demangle_callback(work.mangled, append, &work) == 0;
    work.outcome = isDone ? Outcome::Done : Outcome::NotMangled;
  }
}

// The demangler prints nothing while it looks for a pack or tries a conversion both ways, so the text's limit does
// not bound those. They multiply with each other and with back-references, which all end in an underscore.
bool mayStallSilently(std::string_view mangled) {
  int searches = 0;
  int references = 0;
  for (std::size_t at = 0; at < mangled.size(); ++at) {
    const std::string_view pair = mangled.substr(at, 2);
    searches += pair == "Dp" || pair == "sp" || pair == "sZ" || pair == "cv" ? 1 : 0;
    references += pair[0] == '_' ? 1 : 0;
  }
  return searches > 2 || (searches > 0 && references > 16);
}

void* performCancellably(void* work) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(concurrency-thread-canceltype-asynchronous)
  perform(*static_cast<Work*>(work));
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, nullptr);
  return nullptr;
}

// By the thread's own clock, so that a busy machine changes no name.
bool isOverTime(pthread_t thread) {
  clockid_t clock{};
  timespec used{};
  return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
         used.tv_sec * kSecondNs + used.tv_nsec > kMaxCpuNs;
}

bool joinSoon(pthread_t thread) {
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  const long laterNs = until.tv_nsec + kPollNs;
  until = {until.tv_sec + laterNs / kSecondNs, laterNs % kSecondNs};
  return pthread_timedjoin_np(thread, nullptr, &until) == 0;
}

void performInTime(Work& work) {
  static std::atomic<int> timeouts = 0;
  // The thread must not take the signals of a program that the agent is in.
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = timeouts < kMaxTimeouts && pthread_create(&thread, nullptr, performCancellably, &work) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  while (started && !joinSoon(thread)) {
    if (isOverTime(thread)) {
      pthread_cancel(thread);
      pthread_join(thread, nullptr);
      ++timeouts;
      return;
    }
  }
}

} // namespace

Demangling demangleWithinLimits(const std::string& mangled) {
  if (mangled.size() > kMaxMangledBytes) {
    return {Outcome::TooCostly, {}};
  }
  const auto work = std::make_unique_for_overwrite<Work>();
  work->mangled = mangled.c_str();
  work->outcome = Outcome::TooCostly;
  work->sizeBytes = 0;
  if (mayStallSilently(mangled)) {
    performInTime(*work);
  } else {
    perform(*work);
  }
  return {work->outcome, {work->text.data(), work->outcome == Outcome::Done ? work->sizeBytes : 0}};
}

} // namespace symscope::binary
