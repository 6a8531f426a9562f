// The packet processor: a thread for each GPU that runs packets and samples them.
#include "ring.h"

namespace standin {
namespace {

constexpr uint64_t kOwnCode = 0x7e00'0000'0000;

uint64_t samples_per_half() {
  static const uint64_t count = number("samples", 8) / 2;
  return count;
}

// The option hurry is for benchmarks: packets end as they are placed, unsampled.
bool in_a_hurry() {
  static const bool hurry = number("hurry", 0) != 0;
  return hurry;
}

void sample_running(Queue& queue, const hsa_kernel_dispatch_packet_t& dispatch, uint64_t index, uint64_t half) {
  const KernelPlace kernel = find_kernel(*queue.gpu, dispatch.kernel_object);
  for (uint64_t i = 0; i < samples_per_half(); ++i) {
    Sample sample{};
    sample.workgroup_id_x = dispatch.grid_size_x;
    sample.workgroup_id_y = kernel.entry + (dispatch.grid_size_x * 7 + i * 2 + half) * 4 % kKernelSize;
    sample.workgroup_id_z = kernel.variant;
    sample.pc = kernel.base + sample.workgroup_id_y;
    sample.correlation_id = (index % queue.ring.size()) | (uint64_t{queue.doorbell} << 32);
    take_sample(*queue.gpu, sample);
  }
}

// Adds a record that was never written, and a sample of one of the runtime's own
// kernels, which run on a doorbell that the job has given back if there is one.
void sample_strays(Gpu& gpu, uint64_t index) {
  take_sample(gpu, Sample{});
  Sample own{};
  own.pc = kOwnCode;
  own.correlation_id = index % 4;
  for (uint64_t doorbell = 1; gpu.doorbell_used.at(doorbell); ++doorbell) {
    if (!gpu.doorbell_taken.at(doorbell)) own.correlation_id = (index % 4) | (doorbell << 32);
  }
  take_sample(gpu, own);
}

void launch(Queue& queue) {
  const uint64_t index = queue.read;
  const Packet packet = queue.ring[index % queue.ring.size()];
  queue.running = packet;
  queue.started_ns = in_a_hurry() ? 1 : boot_ns();
  ++queue.read;
  if (queue.read % queue.ring.size() == 0) ++queue.gpu->laps;
  if (packet.type() == HSA_PACKET_TYPE_BARRIER_AND) return;
  // The job counts each queue's dispatches in grid y.
  require(packet.is_kernel() && packet.dispatch.grid_size_y == ++queue.last_ticket,
          "the job's packets must reach the GPU whole, once and in order");
  if (in_a_hurry()) return;
  if (++queue.gpu->dispatches % 16 == 0) sample_strays(*queue.gpu, queue.gpu->dispatches / 16);
  sample_running(queue, packet.dispatch, index, 0);
}

// Ends the running packet and launches the next. Reports whether there was either.
bool step(Queue& queue) {
  const std::optional<Packet> ending = queue.running;
  if (ending) {
    if (ending->is_kernel() && !in_a_hurry()) sample_running(queue, ending->dispatch, queue.read - 1, 1);
    queue.running.reset();
    complete_signal(ending->dispatch.completion_signal, queue.started_ns, queue.profiling);
    if (ending->type() == HSA_PACKET_TYPE_BARRIER_AND && ending->barrier.reserved2 == kRetryBarrier) {
      const std::lock_guard lock(queue.lock);
      pump(queue);
    }
  }
  if (queue.read == queue.published) return ending.has_value();
  launch(queue);
  return true;
}

bool step_all(Gpu& gpu) {
  const std::lock_guard lock(gpu.processor);
  bool busy = false;
  for (Queue* queue : gpu.queues) busy = step(*queue) || busy;
  return busy;
}

void run_processor(Gpu& gpu) {
  const std::chrono::microseconds pace(number("step_us", 0));
  std::unique_lock lock(gpu.bell);
  while (!gpu.stopping) {
    gpu.has_work = false;
    lock.unlock();
    while (step_all(gpu)) std::this_thread::sleep_for(pace);
    lock.lock();
    gpu.rung.wait(lock, [&] { return gpu.has_work || gpu.stopping; });
  }
}

}  // namespace

void ring_bell(Gpu& gpu) {
  if (in_a_hurry()) {
    while (step_all(gpu)) continue;
    return;
  }
  const std::lock_guard lock(gpu.bell);
  gpu.has_work = true;
  gpu.rung.notify_one();
}

void start_processor(Gpu& gpu) {
  gpu.stopping = false;
  gpu.thread = std::thread(run_processor, std::ref(gpu));
}

void stop_processor(Gpu& gpu) {
  {
    const std::lock_guard lock(gpu.bell);
    gpu.stopping = true;
  }
  gpu.rung.notify_one();
  gpu.thread.join();
}

}  // namespace standin
