// The entry points that ROCr calls, and the hooks that they put in its table.
#include <pthread.h>

#include <cstdlib>

#include "files.h"
#include "log.h"
#include "manager.h"

namespace wavelake {
namespace {

// Null before the load, after the runtime's shutdown and in the child of a fork.
std::atomic<Manager*> active_manager{nullptr};
const CoreApiTable* hooked_table = nullptr;

template <typename Work>
void with_manager(Work&& work) {
  if (Manager* manager = active_manager) guarded([&] { work(*manager); });
}

hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* data, uint32_t private_size,
                          uint32_t group_size, hsa_queue_t** queue) {
  Manager* manager = active_manager;
  Gpu* gpu = manager != nullptr ? manager->gpu_of(agent.handle) : nullptr;
  // A GPU has one cooperative queue, which the runtime shares and an interceptor cannot own.
  const bool intercepted = gpu != nullptr && type != HSA_QUEUE_TYPE_COOPERATIVE &&
                           hsa().amd.hsa_amd_queue_intercept_create_fn(agent, size, type, on_error, data, private_size,
                                                                       group_size, queue) == HSA_STATUS_SUCCESS;
  const hsa_status_t status =
      intercepted ? HSA_STATUS_SUCCESS
                  : hsa().core.hsa_queue_create_fn(agent, size, type, on_error, data, private_size, group_size, queue);
  if (intercepted) guarded([&] { manager->adopt(*gpu, *queue); });
  if (gpu != nullptr && status == HSA_STATUS_SUCCESS) guarded([&] { manager->on_queue_created(*gpu); });
  return status;
}

hsa_status_t destroy_queue(hsa_queue_t* queue) {
  std::unique_ptr<Queue> state;
  with_manager([&](Manager& manager) { state = manager.disown(queue); });
  return hsa().core.hsa_queue_destroy_fn(queue);
}

hsa_status_t load_code(hsa_executable_t executable, hsa_agent_t agent, hsa_code_object_reader_t reader, const char* options,
                       hsa_loaded_code_object_t* loaded) {
  const hsa_status_t status = hsa().core.hsa_executable_load_agent_code_object_fn(executable, agent, reader, options, loaded);
  if (status == HSA_STATUS_SUCCESS) with_manager([&](Manager& manager) { manager.on_code_loaded(executable); });
  return status;
}

// A tool that is loaded later can replace the queue hook unseen. A job loads code before it runs any.
void check_queue_hook() {
  const std::string owner = foreign_module(reinterpret_cast<const void*>(hooked_table->hsa_queue_create_fn),
                                           reinterpret_cast<const void*>(create_queue));
  if (!owner.empty())
    warn("another profiler, " + owner + ", has replaced the queue hook; samples or their dispatches may be missing");
}

hsa_status_t freeze_executable(hsa_executable_t executable, const char* options) {
  const hsa_status_t status = hsa().core.hsa_executable_freeze_fn(executable, options);
  with_manager([&](Manager& manager) {
    if (hooked_table->hsa_queue_create_fn != create_queue) check_queue_hook();
    if (status == HSA_STATUS_SUCCESS) manager.on_frozen(executable);
  });
  return status;
}

hsa_status_t destroy_executable(hsa_executable_t executable) {
  with_manager([&](Manager& manager) { manager.before_destroy(executable); });
  return hsa().core.hsa_executable_destroy_fn(executable);
}

void finish_capture() {
  if (Manager* manager = active_manager.exchange(nullptr)) guarded([manager] { manager->finish(); });
}

// The child has none of the threads, and cannot use its parent's GPUs.
void leave_to_parent() {
  active_manager = nullptr;
  forget_threads();
  File::close_all();
}

// Returns why the job must run unprofiled, or nothing. runtime is any address in ROCr.
std::string start_capture(HsaApiTable& table, const void* runtime) {
  Process process = Process::from_environment();
  if (process.spool.empty()) return "WAVELAKE_SPOOL is not set; set it to the producer's spool, or use wavelake record";
  if (std::string problem = bind_runtime(table); !problem.empty()) return problem;
  // An intercepted queue is made without the hook that is there now.
  if (const std::string owner = foreign_module(reinterpret_cast<const void*>(hsa().core.hsa_queue_create_fn), runtime);
      !owner.empty()) {
    return "another profiler, " + owner + ", already intercepts this job's queues";
  }
  // HIP programs exit without shutting the runtime down.
  static const bool registered = std::atexit(finish_capture) == 0 && pthread_atfork(nullptr, nullptr, leave_to_parent) == 0;
  if (!registered) return "cannot register an exit handler";

  // A job may start the runtime more than once.
  static auto* const managers = new std::deque<Manager>;
  Manager& manager = managers->emplace_back(std::move(process));
  active_manager = &manager;
  manager.start();

  CoreApiTable& core = *table.core_;
  hooked_table = &core;
  core.hsa_queue_create_fn = create_queue;
  core.hsa_queue_destroy_fn = destroy_queue;
  core.hsa_executable_load_agent_code_object_fn = load_code;
  core.hsa_executable_freeze_fn = freeze_executable;
  core.hsa_executable_destroy_fn = destroy_executable;
  return {};
}

}  // namespace
}  // namespace wavelake

// NOLINTBEGIN(readability-identifier-naming): ROCr chooses these names.
extern "C" {

__attribute__((visibility("default"))) bool OnLoad(HsaApiTable* table, uint64_t /*runtime_version*/,
                                                   uint64_t /*failed_tool_count*/, const char* const* /*failed_tool_names*/) {
  const void* caller = __builtin_return_address(0);
  bool started = false;
  wavelake::guarded([&] {
    wavelake::note("loaded");
    const std::string problem = wavelake::start_capture(*table, caller);
    started = problem.empty();
    if (!started) wavelake::warn(problem + "; running unprofiled");
  });
  return started;
}

__attribute__((visibility("default"))) void OnUnload() { wavelake::finish_capture(); }
}
// NOLINTEND(readability-identifier-naming)
