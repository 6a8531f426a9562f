// Prints the CRC-32C and SHA-256 of prefixes of standard input, by both paths.
#include <iostream>
#include <iterator>

#include "src/background.h"
#include "src/digest.h"

void wavelake::report_progress() {}

int main() {
  using wavelake::Path;
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  for (size_t size = 0; size <= input.size(); size += size < 300 ? 1 : 4093) {
    const std::string_view data(input.data(), size);
    for (const Path path : {Path::kPortable, Path::kTuned}) {
      std::cout << wavelake::crc32c(0, data, path) << ' ' << wavelake::hex(wavelake::bytes_of(wavelake::sha256(data, path)))
                << '\n';
    }
  }
}
