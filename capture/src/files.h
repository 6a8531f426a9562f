// File descriptors, and the files that the producer keeps in the spool.
#pragma once

#include <optional>
#include <string>

namespace wavelake {

// An open file that the child of a fork does not keep: with a stream's lock, it
// would make a dead job look alive.
class File {
 public:
  File() = default;
  ~File() { reset(); }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // Closes the file, and takes fd in its place.
  void reset(int fd = -1);
  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] bool is_open() const { return fd_ >= 0; }

  // Closes every File. It is safe in the child of a fork.
  static void close_all();

 private:
  int fd_ = -1;
};

// Reads a file of the spool. Anyone can create files there, so only a regular file
// that belongs to the spool's owner or to root counts.
std::optional<std::string> read_producer_file(const std::string& spool, const char* name, size_t limit);

}  // namespace wavelake
