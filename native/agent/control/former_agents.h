// Agents whose recording has ended, but which still look after instrumented graphs or wait to free GPU memory.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

namespace symscope::agent {

struct Agent;

// Whoever uses an agent from here holds a Visit.
class FormerAgents {
public:
  void add(Agent& agent) {
    change([&](std::vector<Agent*>& all) { all.push_back(&agent); });
  }
  void remove(Agent& agent) {
    change([&](std::vector<Agent*>& all) { std::erase(all, &agent); });
  }
  void forgetInChild() { empty_ = true; }

  [[nodiscard]] bool empty() const { return empty_; }
  [[nodiscard]] std::vector<Agent*> all() const {
    if (empty_) {
      return {};
    }
    const std::lock_guard guard(lock_);
    return agents_;
  }

private:
  void change(const std::function<void(std::vector<Agent*>&)>& apply) {
    const std::lock_guard guard(lock_);
    apply(agents_);
    empty_ = agents_.empty();
  }

  mutable std::mutex lock_;
  std::vector<Agent*> agents_;
  std::atomic<bool> empty_ = true;
};

// Never destroyed: CUDA calls go on in exit handlers.
inline FormerAgents& formerAgents = *new FormerAgents;

} // namespace symscope::agent
