#pragma once

#include <memory>
#include <string>

struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;

namespace matdyno::cuda {

/// A kernel that takes one argument, usually a struct. It is valid while its module lives.
class Kernel {
 public:
  struct Grid {
    int blocks = 1;
    int threads = 32;
    int shared_bytes = 0;  ///< Dynamic. Above 48 KiB, call `allow_shared_bytes` first.
  };

  explicit Kernel(CUfunc_st* function) : function_(function) {}

  [[nodiscard]] int registers() const;
  /// The largest block that its registers allow.
  [[nodiscard]] int max_threads() const;
  /// Above 0, it spills or keeps an array in local memory.
  [[nodiscard]] int local_bytes() const;
  void allow_shared_bytes(int bytes) const;

  template <typename Argument>
  void launch(Grid grid, CUstream_st* stream, Argument argument) const {
    launch_with(grid, stream, &argument);
  }

 private:
  void launch_with(Grid grid, CUstream_st* stream, void* argument) const;

  CUfunc_st* function_;
};

/// A cubin, loaded into the calling thread's current context. Failures throw `DeviceError`.
class Module {
 public:
  explicit Module(const std::string& cubin);

  /// `name` is that of an `extern "C"` kernel.
  [[nodiscard]] Kernel kernel(const std::string& name) const;

 private:
  std::shared_ptr<CUmod_st> module_;
};

}  // namespace matdyno::cuda
