// The host's side of queues. A full ring is handled as ROCr handles it, with its
// surprise: a marker is called although its packet is held back.
#include <algorithm>

#include "ring.h"

namespace standin {
namespace {

thread_local Queue* intercepting = nullptr;

Queue& queue_of(const hsa_queue_t* face) { return *reinterpret_cast<const Handle*>(face)->queue; }

Queue& hardware_queue(const hsa_queue_t* face) {
  enter();
  require(face == &queue_of(face).hardware.face, "the indexes and doorbell that count are those of the hardware queue");
  return queue_of(face);
}

void call_marker(Queue& queue, const amd_aql_intercept_marker_t& marker, uint64_t index) {
  require(marker.callback != nullptr &&
              std::count(std::begin(marker.reserved), std::end(marker.reserved), 0) == sizeof marker.reserved,
          "a marker needs a callback, and zero in its reserved bytes");
  marker.callback(&marker, &queue.hardware.face, index);
}

// Returns how many of the packets were used up.
size_t place_packets(Queue& queue, const Packet* packets, size_t count) {
  const size_t size = queue.ring.size();
  const auto wanted =
      static_cast<size_t>(std::count_if(packets, packets + count, [](const Packet& p) { return !p.is_marker(); }));
  const uint64_t read = queue.read;
  uint64_t write = queue.reserved;
  const bool retry_pending = queue.retry_index >= read;
  const size_t room = size - (write - read) - (retry_pending ? 0 : 1);
  size_t placed = wanted <= room || wanted >= size ? std::min(wanted, room) : 0;
  if (placed < wanted && !retry_pending) {
    hsa_barrier_and_packet_t& barrier = queue.ring[write % size].barrier = {};
    barrier.header = HSA_PACKET_TYPE_BARRIER_AND;
    barrier.reserved2 = kRetryBarrier;
    queue.retry_index = write++;
    ++queue.gpu->retries;
  }
  queue.reserved = write + placed;
  size_t used = 0;
  for (; placed > 0 || (used < count && packets[used].is_marker()); ++used) {
    if (packets[used].is_marker()) {
      call_marker(queue, packets[used].marker, write);
    } else {
      claim_signal(packets[used].dispatch.completion_signal);
      queue.ring[write++ % size] = packets[used];
      --placed;
    }
  }
  queue.published = write;
  ring_bell(*queue.gpu);
  return used;
}

void write_packets(const void* data, uint64_t count) {
  require(intercepting != nullptr, "the packet writer may be called only from the handler");
  require(intercepting->overflow.empty(), "nothing may be written behind packets that were held back");
  const auto* packets = static_cast<const Packet*>(data);
  intercepting->overflow.assign(packets + place_packets(*intercepting, packets, count), packets + count);
}

hsa_status_t new_queue(hsa_agent_t agent, uint32_t size, bool intercepted, hsa_queue_t** out) {
  enter();
  auto* queue = new Queue;
  Gpu& gpu = *(queue->gpu = &gpu_of(agent));
  queue->ring.resize(size);
  queue->hardware.face.size = queue->proxy.face.size = size;
  queue->hardware.queue = queue->proxy.queue = queue;
  const std::lock_guard lock(gpu.processor);
  queue->doorbell = std::find(gpu.doorbell_taken.begin() + 1, gpu.doorbell_taken.end(), false) - gpu.doorbell_taken.begin();
  gpu.doorbell_taken.at(queue->doorbell) = gpu.doorbell_used.at(queue->doorbell) = true;
  gpu.queues.push_back(queue);
  *out = intercepted ? &queue->proxy.face : &queue->hardware.face;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t delete_queue(hsa_queue_t* face) {
  enter();
  const std::unique_ptr<Queue> queue(&queue_of(face));
  Gpu& gpu = *queue->gpu;
  const std::lock_guard lock(gpu.processor);
  gpu.queues.erase(std::find(gpu.queues.begin(), gpu.queues.end(), queue.get()));
  gpu.doorbell_taken.at(queue->doorbell) = false;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

void pump(Queue& queue) {
  std::vector<Packet>& overflow = queue.overflow;
  if (!overflow.empty())
    overflow.erase(overflow.begin(),
                   overflow.begin() + static_cast<ptrdiff_t>(place_packets(queue, overflow.data(), overflow.size())));
  if (!overflow.empty() || queue.waiting.empty()) return;
  intercepting = &queue;
  if (queue.handler != nullptr) {
    queue.handler(queue.waiting.data(), queue.waiting.size(), 0, queue.handler_data, write_packets);
  } else {
    write_packets(queue.waiting.data(), queue.waiting.size());
  }
  intercepting = nullptr;
  queue.waiting.clear();
  queue.drained.notify_all();
}

void submit(hsa_queue_t* face, const void* packets, size_t count) {
  Queue& queue = queue_of(face);
  std::unique_lock lock(queue.lock);
  queue.drained.wait(lock, [&] { return queue.waiting.size() + count <= queue.ring.size(); });
  queue.waiting.insert(queue.waiting.end(), static_cast<const Packet*>(packets), static_cast<const Packet*>(packets) + count);
  pump(queue);
}

void install_queues(HsaApiTableContainer& tables) {
  using OnError = void (*)(hsa_status_t, hsa_queue_t*, void*);
  tables.core.hsa_queue_create_fn = [](hsa_agent_t agent, uint32_t size, hsa_queue_type32_t, OnError, void*, uint32_t, uint32_t,
                                       hsa_queue_t** out) { return new_queue(agent, size, false, out); };
  tables.amd_ext.hsa_amd_queue_intercept_create_fn = [](hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type, OnError,
                                                        void*, uint32_t, uint32_t, hsa_queue_t** out) {
    require(type != HSA_QUEUE_TYPE_COOPERATIVE, "the cooperative queue is shared, and must not be wrapped");
    return new_queue(agent, size, true, out);
  };
  tables.core.hsa_queue_destroy_fn = delete_queue;
  tables.amd_ext.hsa_amd_queue_intercept_register_fn = [](hsa_queue_t* face, hsa_amd_queue_intercept_handler handler,
                                                          void* data) {
    require(face == &queue_of(face).proxy.face, "only a queue made for it can be intercepted");
    queue_of(face).handler = handler;
    queue_of(face).handler_data = data;
    return HSA_STATUS_SUCCESS;
  };
  tables.amd_ext.hsa_amd_profiling_set_profiler_enabled_fn = [](hsa_queue_t* face, int enabled) {
    queue_of(face).profiling = enabled != 0;
    return HSA_STATUS_SUCCESS;
  };
  tables.amd_ext.hsa_amd_queue_get_info_fn = [](hsa_queue_t* face, hsa_queue_info_attribute_t attribute, void* out) {
    if (attribute != HSA_AMD_QUEUE_INFO_DOORBELL_ID) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return answer<uint64_t>(
        out, 0x7ffe'dead'e000 + 8 * (hardware_queue(face).doorbell + number("doorbell_skew", 0)));  // It is an address.
  };
  tables.core.hsa_queue_load_read_index_scacquire_fn = [](const hsa_queue_t* face) -> uint64_t {
    return hardware_queue(face).read;
  };
  tables.core.hsa_queue_load_write_index_relaxed_fn = [](const hsa_queue_t* face) -> uint64_t {
    return hardware_queue(face).reserved;
  };
}

}  // namespace standin
