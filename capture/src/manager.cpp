#include "manager.h"

#include <utility>

#include "files.h"
#include "log.h"

namespace wavelake {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kControlInterval{250};
constexpr milliseconds kLongestStart{1000};

milliseconds tick_interval(const Control& control) {
  if (!control.is_active()) return milliseconds(1000);
  if (control.bracket) return milliseconds(1);
  return milliseconds(control.dispatch_times ? 10 : 100);
}

}  // namespace

Manager::Manager(Process process) : process_(std::move(process)) {
  for (Device& device : find_devices()) gpus_.emplace_back(std::move(device));
}

void Manager::start() {
  start_thread("wavelake-gpus", AtExit::kAwait, [this] { drive_gpus(); });
  start_thread("wavelake-watch", AtExit::kAbandon, [this] { watch_control(); });
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kLongestStart, [this] { return control_ != nullptr; });
}

void Manager::finish() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(finishing_, true)) return;
  }
  changed_.notify_all();
  if (!await_threads()) warn("gave up waiting for the spool or the GPU at exit; the stream is incomplete");
}

// This thread alone reads the control file, so that a dead disk stops nothing else.
void Manager::watch_control() {
  std::optional<std::string> seen;
  for (bool finishing = false; !finishing;) {
    std::shared_ptr<const Control> control;
    std::string text = read_producer_file(process_.spool, "control", kLongestControl).value_or("");
    if (text != seen) control = std::make_shared<const Control>(parse_control(text));
    seen = std::move(text);

    std::unique_lock lock(mutex_);
    if (control) {
      control_ = std::move(control);
      changed_.notify_all();
    }
    finishing = changed_.wait_for(lock, kControlInterval, [this] { return finishing_; });
  }
}

void Manager::drive_gpus() {
  std::unique_lock lock(mutex_);
  while (!finishing_) {
    const std::shared_ptr<const Control> control = control_;
    lock.unlock();
    for (Gpu& gpu : gpus_) {
      guarded([&] {
        follow(gpu);
        gpu.tick();
      });
    }
    lock.lock();
    changed_.wait_for(lock, tick_interval(control ? *control : Control()), [&] { return finishing_ || control_ != control; });
  }
  lock.unlock();
  for (Gpu& gpu : gpus_) guarded([&] { gpu.finish(); });
}

void Manager::follow(Gpu& gpu) {
  const std::lock_guard following(following_);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Control> control = control_;
  lock.unlock();
  if (control) gpu.follow(*control, process_);
}

Gpu* Manager::gpu_of(uint64_t agent) {
  for (Gpu& gpu : gpus_) {
    if (gpu.device().agent.handle == agent) return &gpu;
  }
  return nullptr;
}

void Manager::adopt(Gpu& gpu, hsa_queue_t* handle) {
  std::unique_lock lock(mutex_);
  Queue* queue = (queues_[handle] = std::make_unique<Queue>(gpu)).get();
  lock.unlock();
  // HIP does the same to its queues. It has no effect on a packet with no signal.
  hsa().amd.hsa_amd_profiling_set_profiler_enabled_fn(handle, 1);
  const hsa_status_t status = hsa().amd.hsa_amd_queue_intercept_register_fn(handle, Queue::intercept, queue);
  if (status != HSA_STATUS_SUCCESS)
    warn("cannot intercept a queue (" + status_text(status) + "); its samples will have no dispatch");
}

void Manager::on_queue_created(Gpu& gpu) {
  gpu.mark_used();
  follow(gpu);
}

std::unique_ptr<Queue> Manager::disown(hsa_queue_t* handle) {
  std::unique_lock lock(mutex_);
  auto node = queues_.extract(handle);
  lock.unlock();
  if (!node) return nullptr;
  guarded([&] { node.mapped()->retire(); });
  return std::move(node.mapped());
}

void Manager::on_frozen(hsa_executable_t executable) {
  executables_.save(executable);
  for (Gpu& gpu : gpus_) {
    for (const auto& code : executables_.freeze(executable, gpu.device())) gpu.load(code);
  }
}

void Manager::before_destroy(hsa_executable_t executable) {
  for (const auto& code : executables_.remove(executable)) {
    if (Gpu* gpu = gpu_of(code->agent)) gpu->unload(code);
  }
}

}  // namespace wavelake
