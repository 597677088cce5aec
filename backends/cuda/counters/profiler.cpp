#include "backends/cuda/counters/profiler.hpp"

#include <cuda_runtime_api.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>

#include "backends/cuda/counters/chip_counters.hpp"
#include "backends/cuda/counters/cupti.hpp"
#include "backends/cuda/gemm/status.hpp"

namespace matdyno::cuda {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  MATDYNO_SYMBOL(SharedLibrary({"libcuda.so.1"}), cuCtxGetCurrent)(&context);
  return context;
}

std::string start_cupti_for(int ordinal) {
  CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  return CUPTI_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                    .deviceIndex = static_cast<std::size_t>(ordinal))
      .pChipName;
}

Image counter_availability() {
  const auto query = [](Image& image) {
    return CUPTI_CALL(cuptiProfilerGetCounterAvailability,
                      CUpti_Profiler_GetCounterAvailability_Params, .ctx = current_context(),
                      .counterAvailabilityImageSize = image.size(),
                      .pCounterAvailabilityImage = image.empty() ? nullptr : image.data())
        .counterAvailabilityImageSize;
  };
  Image image;
  image.resize(query(image));
  query(image);
  return image;
}

/// Holds the counters, for one range that is replayed once for each pass.
class Collection {
 public:
  Collection()
      : profiler_(CUPTI_CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
                             .ctx = current_context())
                      .pRangeProfilerObject) {}
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;
  ~Collection() {
    CUpti_RangeProfiler_Disable_Params params{
        .structSize = CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
        .pRangeProfilerObject = profiler_};
    MATDYNO_SYMBOL(cupti(), cuptiRangeProfilerDisable)(&params);
  }

  const Image& collect(std::vector<const char*> counters, const Image& plan,
                       const std::function<void()>& work) {
    prepare(counters, plan);
    while (!run_pass(work)) {
    }
    const auto decoded =
        CUPTI_CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                   .pRangeProfilerObject = profiler_);
    if (decoded.numOfRangeDropped > 0) throw DeviceError("the profiler dropped the launch");
    return collected_;
  }

 private:
  void prepare(std::vector<const char*>& counters, const Image& plan) {
    collected_.resize(CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize,
                                 CUpti_RangeProfiler_GetCounterDataSize_Params,
                                 .pRangeProfilerObject = profiler_, .pMetricNames = counters.data(),
                                 .numMetrics = counters.size(), .maxNumOfRanges = 1,
                                 .maxNumRangeTreeNodes = 1)
                          .counterDataSize);
    CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize,
               CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
               .pRangeProfilerObject = profiler_, .counterDataSize = collected_.size(),
               .pCounterData = collected_.data());
    CUPTI_CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
               .pRangeProfilerObject = profiler_, .configSize = plan.size(), .pConfig = plan.data(),
               .counterDataImageSize = collected_.size(), .pCounterDataImage = collected_.data(),
               .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
               .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
  }

  /// True after the last.
  bool run_pass(const std::function<void()>& work) {
    CUPTI_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
               .pRangeProfilerObject = profiler_);
    CUPTI_CALL(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
               .pRangeProfilerObject = profiler_, .pRangeName = "launch");
    work();
    require_success(cudaDeviceSynchronize(), "finish the counted work");
    CUPTI_CALL(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
               .pRangeProfilerObject = profiler_);
    return CUPTI_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                      .pRangeProfilerObject = profiler_)
               .isAllPassSubmitted != 0;
  }

  CUpti_RangeProfiler_Object* profiler_;
  Image collected_;
};

class Profiler final : public CounterFacet {
 public:
  explicit Profiler(int ordinal)
      : chip_name_(start_cupti_for(ordinal)),
        availability_(counter_availability()),
        chip_(chip_name_, availability_) {}

  [[nodiscard]] std::vector<CountedMetric> metrics() const override { return chip_.metrics(); }

  [[nodiscard]] std::string spell(const std::string& counter) const override {
    return chip_.spell(counter);
  }

  std::vector<double> count(const std::vector<std::string>& counters,
                            const std::function<void()>& work) override {
    std::vector<const char*> names(counters.size());
    std::ranges::transform(counters, names.begin(), &std::string::c_str);
    if (counters != planned_) {
      plan_ = ChipCounters(chip_name_, availability_).configure(names);
      planned_ = counters;
    }
    return chip_.evaluate(names, Collection().collect(names, plan_, work));
  }

 private:
  std::string chip_name_;
  Image availability_;
  ChipCounters chip_;
  std::vector<std::string> planned_;
  Image plan_;
};

}  // namespace

std::unique_ptr<CounterFacet> make_profiler(int ordinal) {
  return std::make_unique<Profiler>(ordinal);
}

}  // namespace matdyno::cuda
