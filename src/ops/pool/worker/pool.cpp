#include <algorithm>
#include <limits>
#include <memory>

#include "ops/pool/params.hpp"
#include "ops/pool/worker/backend.hpp"
#include "ops/pool/worker/judge.hpp"
#include "probes/mem/worker/read_bandwidth.hpp"
#include "race/range.hpp"
#include "race/worker/python_row.hpp"
#include "race/worker/suite.hpp"
#include "record/metric.hpp"

namespace matdyno {
namespace {

enum PoolOperand : std::uint8_t { input, output, indices };

/// The leeway of one of our kernels is its depth of summing. The order of others is unknown.
constexpr int rival = std::numeric_limits<int>::max();
constexpr int users = rival - 1;

constexpr std::string_view basic_axes =
    "name op type shape window stride pad dilation ceil exclude_pad indices input";

/// Judges on the host. The reference is slow, so that of the latest input is kept.
class HostJudge {
 public:
  HostJudge(Device& device, const PoolProblem& problem)
      : device_(device), problem_(problem), geometry_(geometry_of(problem)) {}

  Judgement judge(Addresses at, int leeway) {
    const std::size_t bytes = geometry_.input_elements() * size_of(geometry_.type);
    const std::uint64_t sum = device_.checksum(at[input], (bytes + 7) / 8 * 8);
    if (!judge_ || sum != input_checksum_) {
      judge_.reset();
      input_.resize(bytes);
      device_.download(input_.data(), at[input], bytes);
      judge_.emplace(problem_, input_);
      input_checksum_ = sum;
    }
    PoolResult result(geometry_);
    device_.download(result.values.data(), at[output], result.values.size());
    if (geometry_.indices)
      device_.download(result.indices.data(), at[indices], std::span(result.indices).size_bytes());
    const auto [status, reason] = leeway == rival   ? judge_->judge_rival(result)
                                  : leeway == users ? judge_->judge_users(result)
                                                    : judge_->judge_own(result, leeway);
    if (keeps_own_result && leeway < users) own_result = std::move(result);
    return {status, reason};
  }

  bool keeps_own_result = false;
  /// The latest that a kernel of ours made.
  std::optional<PoolResult> own_result;

 private:
  Device& device_;
  PoolProblem problem_;
  PoolGeometry geometry_;
  std::vector<std::byte> input_;
  std::uint64_t input_checksum_ = 0;
  std::optional<PoolJudge> judge_;
};

Kernel as_kernel(const PoolKernel& kernel, int leeway) {
  return {.launch =
              [launch = kernel.launch](Addresses at) {
                launch({at[input], at[output], static_cast<std::int64_t*>(at[indices])});
              },
          .details = [details = kernel.details] { return details; },
          .workspace = kernel.workspace,
          .leeway = leeway};
}

std::vector<Implementation> implementations_of(PoolBackend& backend, const PoolProblem& problem) {
  const auto own = [&backend, problem](const std::string& variant) {
    const PoolKernel kernel = backend.own_kernel(problem, variant);
    return Kernels{as_kernel(kernel, kernel.summing_depth)};
  };
  const auto vendors = [&backend, problem](const std::string&) {
    Kernels kernels;
    for (const PoolKernel& kernel : backend.vendor_kernels(problem))
      kernels.push_back(as_kernel(kernel, rival));
    return kernels;
  };
  return {
      {"matdyno", Maker::matdyno, own, [&backend, problem] { return backend.variants(problem); }},
      {"vendor", Maker::vendor, vendors}};
}

/// FUNCTION(x, y), on channels-last arrays.
PythonSignature python_signature(const PoolProblem& problem) {
  const std::string type(name_of(problem.type));
  PythonSignature call{.arrays = {{"x", input, type, input_shape(problem)},
                                  {"y", output, type, output_shape(problem)}},
                       .positional = 2,
                       .offered = {{"ceil", false}, {"exclude_pad", false}},
                       .leeway = users};
  call.offered.update(to_params(problem));
  for (const char* key : {"type", "shape", "indices"}) call.offered.erase(key);
  if (problem.indices) call.arrays.push_back({"indices", indices, "int64", output_shape(problem)});
  return call;
}

/// Each position has an exponent of its own, and some hold a NaN or an infinity.
Trial wide_trial(const PoolGeometry& g, Range range, const std::shared_ptr<HostJudge>& host) {
  const FloatFormat format = format_of(g.type);
  // A library may sum an average in the tensor's own type.
  const int top = g.op == PoolOp::max ? format.bias() : format.bias() / 4;
  const LinePattern pattern{.length = g.channels,
                            .leading = g.channels,
                            .bits = format.fraction_bits + 1,
                            .exponent = g.op == PoolOp::max ? format.min_exponent() : -top,
                            .far_exponent = top,
                            .has_specials = range == Range::full};
  const auto judge = [host](Addresses at, int leeway) {
    const Judgement verdict = host->judge(at, leeway);
    // Libraries define NaN and infinities their own way, and the timed data has none.
    return verdict.status == Status::unsupported ? Judgement{} : verdict;
  };
  return {"on values far from 1 (--range gives them up)", judge, {{.pattern = pattern}}};
}

void add_figures(CaseRecord& record, const Bench& bench, const PoolGeometry& g) {
  // An operation is one comparison or addition: one for each element of each window.
  const double bytes_per_op = static_cast<double>(g.bytes_moved()) /
                              (static_cast<double>(g.output_elements()) * g.window_volume());
  for (const auto& [per_byte, per_op] :
       {std::pair{&metric::joules_per_byte, &metric::joules_per_op},
        {&metric::net_joules_per_byte, &metric::net_joules_per_op}}) {
    if (const auto joules = per_byte->of(record)) per_op->set(record, *joules * bytes_per_op);
  }
  // A CPU's cores write beside their reads, so the read rate is no measure of both together. Beside
  // another process, the two readings may each have had a different part of the device.
  if (bench.device.info().is_cpu() || record.details.contains("stayed_in_cache") ||
      record.details.contains("device_shared")) {
    return;
  }
  if (const auto bandwidth = read_bandwidth(bench)) {
    metric::read_bandwidth.set(record, *bandwidth);
    metric::of_bandwidth.set(record, *metric::bytes_per_s.of(record) / *bandwidth);
  }
}

/// `files` may name the absolute paths `input`, `save` and `save_indices`.
Operation describe(const Bench& bench, const Json& params, const Json& files) {
  Device& device = bench.device;
  const PoolProblem problem = pool_problem_from(params);
  const PoolGeometry g = geometry_of(problem);
  const auto host = std::make_shared<HostJudge>(device, problem);
  host->keeps_own_result = files.contains("save") || files.contains("save_indices");
  const auto judge = [host](Addresses at, int leeway) { return host->judge(at, leeway); };
  const auto bytes = static_cast<double>(g.bytes_moved());
  // Beforehand: GCC 12 destroys a nested member twice when a later one throws.
  auto implementations = implementations_of(device.facet<PoolBackend>(), problem);
  Operation operation{
      .operands = {{"the input", Use::input, g.type, g.input_elements()},
                   {"the output", Use::output, g.type, g.output_elements()},
                   // Each index is two of these.
                   {"the indices", Use::output, Type::int32,
                    g.indices ? 2 * g.output_elements() : 0}},
      .work = {.bytes = bytes},
      .is_cold = true,
      .timed = {.judge = judge},
      .implementations = std::move(implementations),
      .features = features_in(pool_axes(), params, basic_axes),
      .judging_s = static_cast<double>(g.output_elements()) * g.window_volume() / 2e8 + bytes / 5e8,
      .judging_bytes = 2 * bytes,
      .set_up_s = device.info().is_cpu() ? 0.0 : 2.0};
  operation.plug_in = [&device, problem](const std::string& path) {
    return python_row(path, device, python_signature(problem));
  };
  if (const Range range = range_in(params); range != Range::unit)
    operation.trials.push_back(wide_trial(g, range, host));
  if (files.contains("input")) {
    operation.sharpest = Trial{"on random data", judge};
    operation.timed.make = [&device, problem, files](std::size_t, std::uint64_t, void* to) {
      const std::vector<std::byte> data = load_input(problem, files["input"].get<std::string>());
      device.upload(to, data.data(), data.size());
      return true;
    };
  }
  operation.amend = [bench, problem, g, host, files](CaseRecord& record, Maker maker) {
    add_figures(record, bench, g);
    if (maker != Maker::matdyno || !host->own_result) return;
    if (files.contains("save"))
      save_values(problem, *host->own_result, files["save"].get<std::string>());
    if (files.contains("save_indices"))
      save_indices(problem, *host->own_result, files["save_indices"].get<std::string>());
  };
  return operation;
}

constexpr std::size_t largest_2d = 2, largest_3d = 5;

Json preset_options(Device& of, const std::string& preset) {
  const DeviceInfo& device = of.info();
  Json options = {{"problems", Json::array()}};
  const auto add = [&](PoolOp op, Type type, bool indices = false) {
    for (PoolProblem& problem : standard_pool_problems(op, type)) {
      problem.indices = indices;
      options["problems"].push_back(to_params(problem));
    }
  };
  if (preset == "quick") {
    // On most CPUs the rival has only fp32.
    add(PoolOp::max, device.is_cpu() ? Type::fp32 : Type::fp16);
    // A GPU's library takes a second or so to compile its kernels for each problem.
    Json& problems = options["problems"];
    if (!device.is_cpu()) problems = {problems[largest_2d], problems[largest_3d]};
    options["budget_s"] = 0.1;
    // Few cores take seconds over a large reference, and the smaller cases run the same kernels.
    if (device.is_cpu()) options["tried_bytes"] = 40e6;
    return options;
  }
  for (const Type type : {Type::fp16, Type::bf16, Type::fp32}) {
    add(PoolOp::max, type);
    add(PoolOp::avg, type);
    if (preset == "variants") add(PoolOp::max, type, true);
  }
  options["budget_s"] = preset == "variants" ? 0.02 : 0.3;
  if (preset == "variants") options["variants"] = {"all"};
  return options;
}

constexpr RaceSuite pool_races{pool_axes, describe, preset_options};

}  // namespace

extern const Suite pool_suite = make_suite<pool_races>("pool");

}  // namespace matdyno
