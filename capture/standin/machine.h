// The stand-in's GPUs, as its parts share them.
#pragma once

#include <hsa/hsa_ven_amd_loader.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "standin.h"

namespace standin {

using Sample = perf_sample_snapshot_v1_t;
struct Queue;
struct Session;

struct Gpu {
  uint32_t index = 0;
  std::string target;

  // The packet processor holds this for each step.
  std::mutex processor;
  std::vector<Queue*> queues;
  std::array<bool, 1024> doorbell_taken{};
  std::array<bool, 1024> doorbell_used{};
  std::thread thread;

  std::mutex bell;
  std::condition_variable rung;
  bool has_work = false;
  bool stopping = false;

  std::mutex sampler;
  std::shared_ptr<Session> session;
  bool asked = false;
  bool refused = false;

  // Samples delivered: of each kind of kernel, of the runtime's own kernels, and never written.
  std::array<std::atomic<uint64_t>, kKernelKinds> kernel_samples{};
  std::atomic<uint64_t> own_samples{0}, invalid_samples{0}, lost{0};
  std::atomic<uint64_t> dispatches{0}, laps{0}, retries{0}, sessions{0}, flushes{0};
};

std::deque<Gpu>& gpus();
Gpu& gpu_of(hsa_agent_t agent);

// Every entry of the tables calls this first.
void enter();

template <typename Value>
hsa_status_t answer(void* out, const Value& value) {
  std::memcpy(out, static_cast<const void*>(&value), sizeof value);
  return HSA_STATUS_SUCCESS;
}

// Handles are addresses, as in ROCr.
template <typename Object>
Object* object_at(uint64_t handle) {
  return reinterpret_cast<Object*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

void install_agents(HsaApiTableContainer& tables);
void install_signals(HsaApiTableContainer& tables);
void install_queues(HsaApiTableContainer& tables);
void install_loader(HsaApiTableContainer& tables);
void install_sampling(HsaApiTableContainer& tables);

uint64_t boot_ns();
void claim_signal(hsa_signal_t signal);
void complete_signal(hsa_signal_t signal, uint64_t start_ns, bool timed);

void start_processor(Gpu& gpu);
void stop_processor(Gpu& gpu);

struct KernelPlace {
  uint64_t base;
  uint32_t entry, variant;
};
constexpr uint32_t kKernelSize = 0x1000;
KernelPlace find_kernel(const Gpu& gpu, uint64_t kernel_object);

// Buffers a sample, if the GPU is being sampled.
void take_sample(Gpu& gpu, Sample sample);

// The driver's PC-sampling version, and what another process samples with: 1 host trap, 2 stochastic.
uint32_t kfd_version();
struct Rival {
  uint32_t method;
  uint64_t interval;
};
Rival rival_on(const Gpu& gpu);
constexpr uint32_t kFirstDriverId = 4100;

}  // namespace standin
