// A job to attach to. It obeys its arguments and then each line of its input, and answers each with one line.
// After the tick with argument n, `ticks` is n and `total` is 3n, unless the gain was edited.
// At the end of its input it checks the GPU against its own counts, and exits with 0 only if they agree.
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>

#include "live_model.h"
#include "truth.h"

__constant__ Params params = {0.5F, 3};
__device__ Count ticks;
__device__ Count total;
__device__ float grid[kCells];
__device__ Count lanes[kLanes];

__device__ void spin(Count durationNs) {
  Count start = 0;
  for (Count now = 0; durationNs != 0 && now - start < durationNs; start = start != 0 ? start : now) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  }
}

extern "C" {
__global__ void tick(Count number, Count durationNs) {
  spin(durationNs);
  applyTick(number, params, ticks, total, grid);
}
__global__ void poison(int cell) { grid[cell] = NAN; }
__global__ void bump(int lane, Count* scratch) { *scratch = ++lanes[lane]; }
__global__ void awaitFlag(const volatile int* flag) {
  while (*flag == 0) {
  }
}
}

namespace {

using Clock = std::chrono::steady_clock;

Count launched = 0;
Count bumps[kLanes];
std::atomic<bool> resting = false;
// When `busy` last got through a round of CUDA calls.
std::atomic<Clock::time_point> lastRound = Clock::now();
std::vector<std::thread> workers;
cudaStream_t side = nullptr;
cudaGraph_t graph = nullptr;
cudaGraphExec_t executable = nullptr;
volatile int* flag = nullptr;

void launchTick(Count durationNs = 0, cudaStream_t stream = nullptr) {
  tick<<<1, 1, 0, stream>>>(++launched, durationNs);
  CHECK(cudaGetLastError());
}

void keepTicking() {
  while (!resting) {
    for (int index = 0; index < 20; ++index) {
      launchTick(20'000);
    }
    CHECK(cudaStreamSynchronize(nullptr));
    lastRound = Clock::now();
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

// For half of the time, a kernel waits for something that comes only after another CUDA call.
void keepHandingOver() {
  constexpr std::chrono::milliseconds kHalf{5};
  while (!resting) {
    *flag = 0;
    awaitFlag<<<1, 1, 0, side>>>(flag);
    std::this_thread::sleep_for(kHalf);
    launchTick();
    *flag = 1;
    CHECK(cudaDeviceSynchronize());
    lastRound = Clock::now();
    std::this_thread::sleep_for(kHalf);
  }
}

void keepAllocating(int lane) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (std::vector<std::string> litter(64); !resting;) {
    Count* scratch = nullptr;
    CHECK(cudaMalloc(&scratch, 8 << (bumps[lane] % 12)));
    for (int round = 0; round < 8; ++round) {
      for (std::string& text : litter) {
        text = std::string((text.size() * 31 + 7) % 20000, 'x');
      }
      bump<<<1, 1, 0, stream>>>(lane, scratch);
      CHECK(cudaGetLastError());
      ++bumps[lane];
    }
    Count seen = 0;
    CHECK(cudaMemcpyAsync(&seen, scratch, sizeof seen, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    EXPECT(seen == bumps[lane]);
    CHECK(cudaFree(scratch));
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  CHECK(cudaStreamDestroy(stream));
}

void rest() {
  resting = true;
  for (std::thread& worker : workers) {
    worker.join();
  }
  workers.clear();
  resting = false;
}

std::string verify() {
  Count seenTicks = 0;
  Count seenTotal = 0;
  Count seenLanes[kLanes];
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpyFromSymbol(&seenTicks, ticks, sizeof ticks));
  CHECK(cudaMemcpyFromSymbol(&seenTotal, total, sizeof total));
  CHECK(cudaMemcpyFromSymbol(seenLanes, lanes, sizeof lanes));
  EXPECT(seenTicks == launched);
  EXPECT(std::equal(bumps, bumps + kLanes, seenLanes));
  return std::to_string(seenTicks) + " " + std::to_string(seenTotal);
}

// What another profiler would be told.
std::string tryCupti() {
  void* library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
  library = library != nullptr ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) {
    return "absent";
  }
  using Callback = void (*)(void*, int, unsigned, const void*);
  void* subscriber = nullptr;
  const auto subscribe = reinterpret_cast<int (*)(void**, Callback, void*)>(dlsym(library, "cuptiSubscribe"));
  if (subscribe(
          &subscriber, [](void*, int, unsigned, const void*) {}, nullptr) != 0) {
    return "taken";
  }
  reinterpret_cast<int (*)(void*)>(dlsym(library, "cuptiUnsubscribe"))(subscriber);
  return "free";
}

// Plays a checkpointing tool on another process, and gives the driver's result. Lock's arguments start with its limit.
std::string checkpointCall(const char* name, int pid, unsigned limitMs) {
  alignas(8) unsigned arguments[16] = {limitMs};
  const auto call = reinterpret_cast<int (*)(int, void*)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  EXPECT(call != nullptr);
  return std::to_string(call(pid, arguments));
}

double microsecondsEach(Count count) {
  const auto start = Clock::now();
  for (Count index = 0; index < count; ++index) {
    launchTick(20'000);
  }
  CHECK(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / count;
}

bool obeyOnGraphs(const std::string& command) {
  if (command == "beginCapture") {
    CHECK(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal));
    tick<<<1, 1, 0, side>>>(0, 0);
  } else if (command == "endCapture") {
    std::size_t nodes = 0;
    tick<<<1, 1, 0, side>>>(0, 0);
    CHECK(cudaStreamEndCapture(side, &graph));
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 2);
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  } else if (command == "replay") {
    CHECK(cudaGraphLaunch(executable, side));
    CHECK(cudaStreamSynchronize(side));
    launched += 2;
  } else if (command == "update") {
    cudaGraphExecUpdateResultInfo result{};
    CHECK(cudaGraphExecUpdate(executable, graph, &result));
  } else if (command == "dropGraph") {
    CHECK(cudaGraphExecDestroy(executable));
  } else {
    return false;
  }
  return true;
}

std::string obey(const std::string& line) {
  std::string command;
  double number = 0;
  std::istringstream(line) >> command >> number;
  if (command == "ticks") {
    for (int index = 0; index < number; ++index) {
      launchTick();
    }
    CHECK(cudaStreamSynchronize(nullptr));
  } else if (command == "slowTick") {
    launchTick(static_cast<Count>(number * 1e6), side);
  } else if (command == "busy") {
    lastRound = Clock::now();
    workers.emplace_back(keepTicking);
  } else if (command == "handOver") {
    workers.emplace_back(keepHandingOver);
  } else if (command == "stalledMs") {
    const Clock::time_point last = lastRound;
    return std::to_string(std::chrono::duration<double, std::milli>(Clock::now() - last).count());
  } else if (command == "storm") {
    for (int lane = 0; lane < kLanes; ++lane) {
      workers.emplace_back(keepAllocating, lane);
    }
  } else if (command == "rest") {
    rest();
  } else if (command == "verify") {
    return verify();
  } else if (command == "dt") {
    const auto dt = static_cast<float>(number);
    CHECK(cudaMemcpyToSymbol(params, &dt, sizeof dt));
  } else if (command == "poison") {
    poison<<<1, 1>>>(static_cast<int>(number));
  } else if (command == "awaitFlag") {
    *flag = 0;
    awaitFlag<<<1, 1, 0, side>>>(flag);
  } else if (command == "setFlag") {
    *flag = 1;
  } else if (command == "lock") {
    return checkpointCall("cuCheckpointProcessLock", static_cast<int>(number), 10'000);
  } else if (command == "unlock") {
    return checkpointCall("cuCheckpointProcessUnlock", static_cast<int>(number), 0);
  } else if (command == "fail") {
    return std::to_string(cudaMemcpyToSymbol(params, &number, 4, sizeof params));
  } else if (command == "lastError") {
    return std::to_string(cudaGetLastError());
  } else if (command == "freeBytes") {
    std::size_t freeBytes = 0;
    std::size_t allBytes = 0;
    CHECK(cudaMemGetInfo(&freeBytes, &allBytes));
    return std::to_string(freeBytes);
  } else if (command == "cupti") {
    return tryCupti();
  } else if (command == "time") {
    return std::to_string(microsecondsEach(static_cast<Count>(number)));
  } else if (command == "exit") {
    std::exit(static_cast<int>(number));
  } else {
    EXPECT(obeyOnGraphs(command));
  }
  return "ok";
}

} // namespace

int main(int count, char** arguments) {
  CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CHECK(cudaMallocHost(const_cast<int**>(&flag), sizeof *flag));
  for (int index = 1; index < count; ++index) {
    std::cout << obey(arguments[index]) << std::endl;
  }
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << obey(line) << std::endl;
  }
  rest();
  std::cout << verify() << std::endl;
  return 0;
}
