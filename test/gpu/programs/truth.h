// Lets a test program state, from its own model on the host, what each symbol must hold.
// The claims go to the file named by TRUTH_FILE, one JSON object a line.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#define CHECK(call)                                                                                                    \
  do {                                                                                                                 \
    if (const int code = static_cast<int>(call)) {                                                                     \
      std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, code);                                    \
      std::exit(1);                                                                                                    \
    }                                                                                                                  \
  } while (0)

#define EXPECT(condition) CHECK(!(condition))

namespace truth {

// A launch by its number, or by the value of its kernel's first argument, an int.
struct Launch {
  const char* key;
  long value;
};
inline Launch launch(long number) { return {"launch", number}; }
inline Launch tagged(long tag) { return {"tag", tag}; }
inline Launch atEnd() { return {"end", 1}; }

// Exact: it must be exact and right. IfExact: it may be uncertain, but not wrong.
enum class Need { Exact, IfExact, Overlapped, NotCaptured };

inline void claim(Launch at, const char* side, const std::string& subject, const void* bytes, size_t size, Need need) {
  static FILE* file = std::fopen(std::getenv("TRUTH_FILE") ? std::getenv("TRUTH_FILE") : "/dev/null", "ae");
  static const char* needs[] = {"exact", "ifExact", "overlapped", "notCaptured"};
  std::string hex;
  for (size_t index = 0; index < size; ++index) {
    const unsigned char byte = static_cast<const unsigned char*>(bytes)[index];
    hex += "0123456789abcdef"[byte >> 4];
    hex += "0123456789abcdef"[byte & 15];
  }
  std::fprintf(file, "{\"%s\":%ld,\"side\":\"%s\",\"subject\":\"%s\",\"need\":\"%s\",\"hex\":\"%s\"}\n", at.key,
               at.value, side, subject.c_str(), needs[static_cast<int>(need)], hex.c_str());
  std::fflush(file);
}

template <typename Value>
void before(Launch at, const std::string& subject, const Value& value, Need need = Need::Exact) {
  claim(at, "before", subject, &value, sizeof value, need);
}

template <typename Value>
void after(Launch at, const std::string& subject, const Value& value, Need need = Need::Exact) {
  claim(at, "after", subject, &value, sizeof value, need);
}

template <typename Value>
void around(Launch at, const std::string& subject, const Value& first, const Value& second, Need need = Need::Exact) {
  before(at, subject, first, need);
  after(at, subject, second, need);
}

template <typename Value>
void last(const std::string& subject, const Value& value) {
  after(atEnd(), subject, value);
}

// The program's first argument picks one of its scenes.
inline bool scene(char** arguments, const char* name) { return arguments[1] && std::strcmp(arguments[1], name) == 0; }

} // namespace truth
