// Modules, contexts and processes that come and go. Usage: lifetimes SCENE FOLDER_OF_COUNTER_BUILDS
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "driver_calls.h"
#include "truth.h"

__device__ int own = 5;

__global__ void doubleOwn(int) { own *= 2; }

std::string folder;
int lastTag = 0;

// Several symbols share each name here, so a claim names the one in the launched kernel's module.
void advanced(int from, int by) { truth::around(truth::tagged(lastTag), "@count", from, from + by); }

void advance(CUmodule module, int step, int from) {
  CUfunction function = nullptr;
  CUdeviceptr address = 0;
  CHECK(DRIVER(cuModuleGetFunction)(&function, module, "advance"));
  CHECK(DRIVER(cuModuleGetGlobal)(&address, nullptr, module, "step"));
  CHECK(DRIVER(cuMemcpyHtoD)(address, &step, sizeof step));
  void* arguments[] = {&++lastTag};
  CHECK(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  advanced(from, step);
}

CUmodule load(const char* name) {
  std::stringstream image;
  image << std::ifstream(folder + "/" + name).rdbuf();
  CUmodule module = nullptr;
  CHECK(DRIVER(cuModuleLoadData)(&module, image.str().c_str()));
  return module;
}

CUcontext newContext(CUdevice device) {
  CUcontext context = nullptr;
  CHECK(DRIVER(cuInit)(0));
  CHECK(DRIVER(cuCtxCreate)(&context, nullptr, 0, device));
  return context;
}

void reloadModules() {
  CUcontext context = newContext(0);
  for (int round = 1; round <= 6; ++round) {
    CUmodule module = load(round % 2 ? "counter.cubin" : "counter.ptx");
    advance(module, round, 10);
    advance(module, 100, 10 + round);
    CHECK(DRIVER(cuModuleUnload)(module));
  }
  CHECK(DRIVER(cuCtxDestroy)(context));
}

void useTwoContexts() {
  int devices = 0;
  CHECK(DRIVER(cuInit)(0));
  CHECK(DRIVER(cuDeviceGetCount)(&devices));
  CUcontext contexts[2];
  CUmodule modules[2];
  for (int index = 0; index < 2; ++index) {
    contexts[index] = newContext(index % devices);
    modules[index] = load("counter.cubin");
  }
  for (int round = 0; round < 20; ++round) {
    const int index = round % 2;
    CHECK(DRIVER(cuCtxSetCurrent)(contexts[index]));
    advance(modules[index], index + 2, 10 + round / 2 * (index + 2));
  }
}

void openLibraries() {
  for (int round = 1; round <= 3; ++round) {
    void* library = dlopen((folder + "/libcounter.so").c_str(), RTLD_NOW);
    EXPECT(library != nullptr);
    const auto advanceThere = reinterpret_cast<int (*)(int, int)>(dlsym(library, "advanceFromLibrary"));
    CHECK(advanceThere(++lastTag, round));
    advanced(10, round);
    dlclose(library);
  }
}

void doubleTwice() {
  for (const int from : {5, 10}) {
    doubleOwn<<<1, 1>>>(++lastTag);
    truth::around(truth::tagged(lastTag), "@own", from, from * 2);
  }
}

void resetDevice() {
  for (int round = 0; round < 3; ++round) {
    doubleTwice();
    CHECK(cudaDeviceReset());
  }
}

template <typename Child>
void runChild(Child child) {
  const pid_t pid = fork();
  if (pid == 0) {
    child();
    std::exit(0);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  CHECK(status);
}

void startChildren(char* self) {
  runChild([] {
    lastTag = 100;
    doubleTwice();
  });
  doubleTwice();
  runChild([] { _exit(0); });
  runChild([&] { execl(self, self, "child", "", nullptr); });
}

int main(int, char** arguments) {
  folder = arguments[2];
  if (truth::scene(arguments, "reload")) {
    reloadModules();
  } else if (truth::scene(arguments, "contexts")) {
    useTwoContexts();
  } else if (truth::scene(arguments, "dlopen")) {
    openLibraries();
  } else if (truth::scene(arguments, "reset")) {
    resetDevice();
  } else if (truth::scene(arguments, "children")) {
    startChildren(arguments[0]);
  } else {
    lastTag = 200;
    doubleTwice();
  }
  std::printf("launches=%d\n", lastTag);
  return 0;
}
