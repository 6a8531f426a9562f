#include "spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "log.h"

namespace wavelake {
namespace {

constexpr uint64_t kSegmentSize = 16 << 20;
constexpr std::chrono::seconds kSegmentAge{10};
constexpr std::chrono::seconds kPauseAfterFailure{1};
constexpr uint64_t kMostRecordsWhileShedding = 64 << 20;
constexpr off_t kReserve = 64 << 10;
constexpr size_t kLongestSentList = 64 << 20;

// Leaves the cause in errno if it fails.
bool write_all(int fd, std::initializer_list<std::string_view> parts) {
  std::vector<iovec> rest;
  for (const std::string_view part : parts) {
    if (!part.empty()) rest.push_back({const_cast<char*>(part.data()), part.size()});
  }
  while (!rest.empty()) {
    const ssize_t result = writev(fd, rest.data(), static_cast<int>(rest.size()));
    if (result <= 0) return false;
    auto written = static_cast<size_t>(result);
    for (; !rest.empty() && written >= rest[0].iov_len; rest.erase(rest.begin())) written -= rest[0].iov_len;
    if (written > 0) rest[0] = {static_cast<char*>(rest[0].iov_base) + written, rest[0].iov_len - written};
  }
  return true;
}

}  // namespace

SpoolFolder::SpoolFolder(std::string spool, const std::string& stream_id, uint64_t cap)
    : spool_(std::move(spool)), folder_(spool_ + "/" + stream_id), cap_(cap) {}

Room SpoolFolder::room() {
  if (!is_blocked() && size() <= cap_) {
    shedding_from_.reset();
    return Room::kSamples;
  }
  if (!shedding_from_) shedding_from_ = appended_;
  return appended_ - *shedding_from_ <= std::min(cap_ / 4, kMostRecordsWhileShedding) ? Room::kRecords : Room::kCounts;
}

bool SpoolFolder::has_room_for_code(bool last) { return !is_blocked() && (last || size() <= cap_ / 2); }

bool SpoolFolder::is_blocked() const { return Clock::now() < retry_at_ || read_producer_file(spool_, "full", 0); }

bool SpoolFolder::node_has_code(const std::string& hash) const {
  return read_producer_file(spool_, "code.sent", kLongestSentList).value_or("").find(hash + "\n") != std::string::npos;
}

// The producer deletes the segments that it has sent, oldest first.
uint64_t SpoolFolder::size() {
  while (segments_.size() > 1 && access(segments_.front().path.c_str(), F_OK) != 0) {
    size_ -= segments_.front().size;
    segments_.pop_front();
  }
  return size_;
}

bool SpoolFolder::append(uint64_t sequence, std::initializer_list<std::string_view> parts) {
  if (!lock_.is_open() && !lock()) return fail();
  if (should_roll(sequence) && !open_segment(sequence) && !segment_.is_open()) return fail();
  Segment& segment = segments_.back();
  const auto mend = [&] { torn_ = ftruncate(segment_.fd(), static_cast<off_t>(segment.size)) != 0; };
  // Whatever follows a torn frame would be unreadable.
  if (torn_) mend();
  if (torn_ || !write_all(segment_.fd(), parts)) {
    fail();
    mend();
    opened_ = {};  // A limit on the size of files spares a new segment.
    return false;
  }
  for (const std::string_view part : parts) {
    segment.size += part.size();
    size_ += part.size();
    appended_ += part.size();
  }
  report_progress();
  return true;
}

bool SpoolFolder::should_roll(uint64_t sequence) const {
  if (!segment_.is_open()) return true;
  const Segment& segment = segments_.back();
  return !torn_ && sequence > segment.first &&
         (segment.size >= std::min(kSegmentSize, cap_ / 4) || Clock::now() - opened_ >= kSegmentAge);
}

bool SpoolFolder::lock() {
  // Under the producer's default ACL, the group bits admit the producer and nobody else.
  const bool has_acl = getxattr(spool_.c_str(), "system.posix_acl_default", nullptr, 0) > 0;
  file_mode_ = has_acl ? 0660 : 0600;
  if (mkdir(folder_.c_str(), has_acl ? 0770 : 0700) != 0 && errno != EEXIST) return false;
  lock_.reset(open((folder_ + "/lock").c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, file_mode_));
  if (!lock_.is_open()) return false;
  if (flock(lock_.fd(), LOCK_EX) != 0) {
    lock_.reset();
    return false;
  }
  reserved_ = fallocate(lock_.fd(), FALLOC_FL_KEEP_SIZE, 0, kReserve) == 0;
  return true;
}

bool SpoolFolder::open_segment(uint64_t sequence) {
  const std::string digits = std::to_string(sequence);
  const std::string path = folder_ + "/" + std::string(20 - digits.size(), '0') + digits + ".wlk";
  const int fd = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, file_mode_);
  if (fd < 0) return false;
  segment_.reset(fd);
  segments_.push_back({path, sequence, 0});
  opened_ = Clock::now();
  return true;
}

bool SpoolFolder::release_reserve() { return std::exchange(reserved_, false) && ftruncate(lock_.fd(), 0) == 0; }

bool SpoolFolder::fail() {
  const int error = errno;
  warn("cannot write to the spool " + spool_ + " (" + std::generic_category().message(error) +
       "); shedding samples while that lasts");
  retry_at_ = Clock::now() + kPauseAfterFailure;
  return false;
}

}  // namespace wavelake
