// Does as it is told on stdin, a line at a time, so that a test can bring about a fault at a known launch.
// Launch N sets `count` to N and word I of `table` to N + I. Each order is answered with one line.
//   run N      launches N more, waits for them, and prints what the symbols hold
//   hang       launches a kernel that spins for 5 seconds, and does not wait
//   crash      dies of SIGSEGV
//   leave MIB  takes all of the GPU's memory but that much
#include <sys/resource.h>

#include <csignal>
#include <numeric>

#include "truth.h"

constexpr unsigned kWords = 256;

__device__ unsigned count;
__device__ unsigned table[kWords];
#ifdef HUGE_SYMBOL
__device__ unsigned huge[256 << 20];
#endif

__global__ void advance(unsigned launch) {
  table[threadIdx.x] = launch + threadIdx.x;
  if (threadIdx.x == 0) {
    ++count;
#ifdef HUGE_SYMBOL
    huge[launch] = launch;
#endif
  }
}

__device__ unsigned long long nowNs() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin() {
  for (const unsigned long long start = nowNs(); nowNs() - start < 5000000000ULL;) {
  }
  ++count;
}

void run(unsigned launches) {
  static unsigned launched = 0;
  while (launches-- > 0) {
    advance<<<1, kWords>>>(++launched);
    CHECK(cudaGetLastError());
  }
  unsigned counted = 0;
  unsigned words[kWords];
  CHECK(cudaMemcpyFromSymbol(&counted, count, sizeof counted));
  CHECK(cudaMemcpyFromSymbol(words, table, sizeof words));
  std::printf("count %u sum %u\n", counted, std::accumulate(words, words + kWords, 0U));
}

void leave(size_t leftBytes) {
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  void* taken = nullptr;
  CHECK(cudaMemGetInfo(&freeBytes, &totalBytes));
  CHECK(cudaMalloc(&taken, freeBytes - leftBytes));
  std::puts("filled");
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  char line[64];
  for (unsigned number = 0; std::fgets(line, sizeof line, stdin);) {
    if (std::sscanf(line, "run %u", &number) == 1) {
      run(number);
    } else if (std::sscanf(line, "leave %u", &number) == 1) {
      leave(size_t{number} << 20);
    } else if (std::strcmp(line, "hang\n") == 0) {
      spin<<<1, 1>>>();
      std::puts("hanging");
    } else {
      const rlimit noCore{0, 0};
      setrlimit(RLIMIT_CORE, &noCore);
      std::raise(SIGSEGV);
    }
  }
  std::puts("done");
  return 0;
}
