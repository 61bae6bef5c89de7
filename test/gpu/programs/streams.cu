// Work on several streams and threads. Usage: streams SCENE [LAUNCHES]
#include <thread>
#include <vector>

#include "truth.h"

constexpr int kThreads = 8;

__constant__ int level;
__device__ unsigned tickets;
__device__ volatile int released;

// Each launch keeps the ticket that it drew, which is the truth about what it saw.
__global__ void draw(int tag, unsigned* drawn) { drawn[tag] = atomicAdd(&tickets, 1); }

__global__ void waitForRelease(int) {
  while (released == 0) {
  }
}

__global__ void release(int) { released = 1; }

cudaStream_t newStream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

unsigned* newLog(int launches) {
  unsigned* drawn = nullptr;
  CHECK(cudaMalloc(&drawn, launches * sizeof *drawn));
  return drawn;
}

void claimTickets(const unsigned* drawn, int launches, truth::Need need) {
  CHECK(cudaDeviceSynchronize());
  std::vector<unsigned> log(launches);
  CHECK(cudaMemcpy(log.data(), drawn, launches * sizeof *drawn, cudaMemcpyDeviceToHost));
  for (int tag = 0; tag < launches; ++tag) {
    truth::around(truth::tagged(tag), "tickets", log[tag], log[tag] + 1, need);
    if (tag % 100 == 0) {
      truth::after(truth::tagged(tag), "level", 0);
    }
  }
  truth::last("tickets", static_cast<unsigned>(launches));
  std::printf("launches=%d\n", launches);
}

// Two threads each on the legacy stream, their own default streams, blocking and non-blocking streams.
void launchFromThreads(int launches, truth::Need need) {
  unsigned* drawn = newLog(launches);
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([=] {
      const cudaStream_t streams[] = {cudaStreamLegacy, cudaStreamPerThread, newStream(cudaStreamDefault), newStream()};
      for (int tag = thread; tag < launches; tag += kThreads) {
        draw<<<1, 1, 0, streams[thread % 4]>>>(tag, drawn);
      }
      CHECK(cudaGetLastError());
      CHECK(cudaStreamSynchronize(streams[thread % 4]));
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  claimTickets(drawn, launches, need);
}

void launchInEventOrder(int launches) {
  unsigned* drawn = newLog(launches);
  const cudaStream_t streams[] = {newStream(), newStream(), newStream()};
  cudaEvent_t done = nullptr;
  CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  for (int tag = 0; tag < launches; ++tag) {
    cudaStream_t stream = streams[tag / 2 % 3];
    CHECK(cudaStreamWaitEvent(stream, done));
    draw<<<1, 1, 0, stream>>>(tag, drawn);
    CHECK(cudaEventRecord(done, stream));
  }
  claimTickets(drawn, launches, truth::Need::Exact);
}

void waitAcrossStreams() {
  // With lazy loading, CUDA itself would deadlock if the second kernel were loaded at its launch.
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, waitForRelease));
  CHECK(cudaFuncGetAttributes(&attributes, release));
  const cudaStream_t streams[] = {newStream(), newStream()};
  waitForRelease<<<1, 1, 0, streams[0]>>>(1);
  release<<<1, 1, 0, streams[1]>>>(2);
  CHECK(cudaDeviceSynchronize());
  truth::after(truth::tagged(1), "released", 1, truth::Need::Overlapped);
  truth::last("released", 1);
  std::puts("released");
}

int main(int count, char** arguments) {
  const int launches = count > 2 ? std::atoi(arguments[2]) : 1000;
  if (truth::scene(arguments, "threads")) {
    launchFromThreads(launches, truth::Need::IfExact);
  } else if (truth::scene(arguments, "serialized")) {
    launchFromThreads(launches, truth::Need::Exact);
  } else if (truth::scene(arguments, "events")) {
    launchInEventOrder(launches);
  } else {
    waitAcrossStreams();
  }
  return 0;
}
