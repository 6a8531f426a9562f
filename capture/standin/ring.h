// A queue, as the host's side and the packet processor share it.
#pragma once

#include <optional>

#include "machine.h"

namespace standin {

union Packet {
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
  amd_aql_intercept_marker_t marker;

  [[nodiscard]] uint8_t type() const { return dispatch.header & 0xff; }
  [[nodiscard]] bool is_kernel() const {
    return type() == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
           (type() == HSA_PACKET_TYPE_VENDOR_SPECIFIC && marker.format == kLaterDispatchFormat);
  }
  [[nodiscard]] bool is_marker() const {
    return type() == HSA_PACKET_TYPE_VENDOR_SPECIFIC && marker.format == AMD_AQL_FORMAT_INTERCEPT_MARKER;
  }
};

struct Queue;

// An intercepted queue has two handles, and only the hardware's has a doorbell.
struct Handle {
  hsa_queue_t face{};
  Queue* queue = nullptr;
};

struct Queue {
  Handle hardware;
  Handle proxy;
  Gpu* gpu = nullptr;
  uint32_t doorbell = 0;
  std::atomic<bool> profiling{false};
  std::vector<Packet> ring;
  // Packets below reserved have a slot, and those below published can be launched.
  std::atomic<uint64_t> reserved{0}, published{0}, read{0};

  // The host's side, as in ROCr's InterceptQueue.
  std::mutex lock;
  std::condition_variable drained;
  hsa_amd_queue_intercept_handler handler = nullptr;
  void* handler_data = nullptr;
  std::vector<Packet> waiting;
  std::vector<Packet> overflow;
  std::optional<uint64_t> retry_index;

  // The processor's side. As the HSA specification allows, a packet's slot is given
  // back when it is launched, and it runs on until the next step.
  std::optional<Packet> running;
  uint64_t started_ns = 0;
  uint32_t last_ticket = 0;
};

// Marks the barrier that makes the host try its overflow again.
constexpr uint64_t kRetryBarrier = 0x7e7;

// Moves packets towards the ring. The caller holds the queue's lock.
void pump(Queue& queue);
void ring_bell(Gpu& gpu);

}  // namespace standin
