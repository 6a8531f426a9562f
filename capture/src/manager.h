// The profiling manager: makes every GPU of the job follow the control file.
#pragma once

#include <deque>

#include "loader.h"
#include "queue.h"

namespace wavelake {

// It is never destroyed, since the job may use the runtime until its very end.
class Manager {
 public:
  explicit Manager(Process process);

  // Starts the two threads, and waits briefly for the first reading of the control file.
  void start();
  // Ends every stream, and waits a bounded time for the writers.
  void finish();

  Gpu* gpu_of(uint64_t agent);
  // Intercepts a queue that hsa_amd_queue_intercept_create has just made.
  void adopt(Gpu& gpu, hsa_queue_t* handle);
  // Starts to sample the GPU, if a campaign runs, before the job can use the queue.
  void on_queue_created(Gpu& gpu);
  // Returns the queue's state, which must live until the runtime has destroyed the queue.
  std::unique_ptr<Queue> disown(hsa_queue_t* handle);

  void on_code_loaded(hsa_executable_t executable) { executables_.save(executable); }
  void on_frozen(hsa_executable_t executable);
  void before_destroy(hsa_executable_t executable);

 private:
  void watch_control();
  void drive_gpus();
  void follow(Gpu& gpu);

  const Process process_;
  std::deque<Gpu> gpus_;
  Executables executables_;

  // Keeps an older control from being followed after a newer one.
  std::mutex following_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Control> control_;
  std::unordered_map<hsa_queue_t*, std::unique_ptr<Queue>> queues_;
  bool finishing_ = false;
};

}  // namespace wavelake
