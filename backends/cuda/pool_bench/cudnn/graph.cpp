#include <fmt/format.h>

#include <iterator>

#include "backends/cuda/pool_bench/cudnn/cudnn.hpp"

namespace matdyno::cuda {
namespace {

constexpr std::int64_t input_id = 1, output_id = 2;
constexpr std::int64_t alignment = 16;
constexpr std::size_t most_proposals = 8;

/// One object of the graph interface. It keeps alive those that it refers to.
class Node {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Kind = cudnnBackendAttributeType_t;

  Node(const Cudnn& cudnn, cudnnBackendDescriptorType_t type) : cudnn_(&cudnn) {
    cudnnBackendDescriptor_t created = nullptr;
    MATDYNO_CUDNN(cudnn, cudnnBackendCreateDescriptor, type, &created);
    descriptor_.reset(created, MATDYNO_SYMBOL(cudnn.library(), cudnnBackendDestroyDescriptor));
  }

  [[nodiscard]] cudnnBackendDescriptor_t get() const { return descriptor_.get(); }

  template <class Value>
  Node& set(Name name, Kind kind, const std::vector<Value>& values) {
    MATDYNO_CUDNN(*cudnn_, cudnnBackendSetAttribute, get(), name, kind, std::ssize(values),
                  static_cast<const void*>(values.data()));
    return *this;
  }
  template <class Value>
  Node& set(Name name, Kind kind, Value value) {
    return set(name, kind, std::vector<Value>{value});
  }
  Node& set(Name name, const Node& part) {
    parts_.push_back(part.descriptor_);
    parts_.insert(parts_.end(), part.parts_.begin(), part.parts_.end());
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.get());
  }

  Node& finalize() {
    MATDYNO_CUDNN(*cudnn_, cudnnBackendFinalize, get());
    return *this;
  }

  /// Returns how many values there are, which may be more than `room`.
  std::int64_t read(Name name, Kind kind, std::int64_t room, void* values) const {
    std::int64_t count = 0;
    MATDYNO_CUDNN(*cudnn_, cudnnBackendGetAttribute, get(), name, kind, room, &count, values);
    return count;
  }

 private:
  const Cudnn* cudnn_;
  std::vector<std::shared_ptr<void>> parts_;
  std::shared_ptr<void> descriptor_;
};

Node tensor(const Cudnn& cudnn, const RivalView::Tensor& layout, Type type, std::int64_t id) {
  return Node(cudnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, cudnn_type(type))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, layout.sizes)
      .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, layout.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, alignment)
      .finalize();
}

Node resampling(const Cudnn& cudnn, const RivalView& view) {
  const auto fractions = [](const RivalView::List& list) {
    std::vector<cudnnFraction_t> result;
    for (const std::int64_t value : list) result.push_back({value, 1});
    return result;
  };
  const bool is_max = view.op == PoolOp::max;
  const cudnnResampleMode_t average = view.counts_padding ? CUDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING
                                                          : CUDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING;
  return Node(cudnn, CUDNN_BACKEND_RESAMPLE_DESCRIPTOR)
      .set(CUDNN_ATTR_RESAMPLE_MODE, CUDNN_TYPE_RESAMPLE_MODE,
           is_max ? CUDNN_RESAMPLE_MAXPOOL : average)
      .set(CUDNN_ATTR_RESAMPLE_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_RESAMPLE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION, CUDNN_PROPAGATE_NAN)
      .set(CUDNN_ATTR_RESAMPLE_PADDING_MODE, CUDNN_TYPE_PADDING_MODE,
           is_max ? CUDNN_NEG_INF_PAD : CUDNN_ZERO_PAD)
      .set(CUDNN_ATTR_RESAMPLE_SPATIAL_DIMS, CUDNN_TYPE_INT64,
           std::int64_t{std::ssize(view.windows)})
      .set(CUDNN_ATTR_RESAMPLE_WINDOW_DIMS, CUDNN_TYPE_FRACTION, fractions(view.windows))
      .set(CUDNN_ATTR_RESAMPLE_STRIDES, CUDNN_TYPE_FRACTION, fractions(view.strides))
      .set(CUDNN_ATTR_RESAMPLE_PRE_PADDINGS, CUDNN_TYPE_FRACTION, fractions(view.pads_before))
      .set(CUDNN_ATTR_RESAMPLE_POST_PADDINGS, CUDNN_TYPE_FRACTION, fractions(view.pads_after))
      .finalize();
}

Node operation_graph(const Cudnn& cudnn, const RivalView& view, Type type) {
  const Node operation =
      Node(cudnn, CUDNN_BACKEND_OPERATION_RESAMPLE_FWD_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_RESAMPLE_FWD_XDESC, tensor(cudnn, view.input, type, input_id))
          .set(CUDNN_ATTR_OPERATION_RESAMPLE_FWD_YDESC, tensor(cudnn, view.output, type, output_id))
          .set(CUDNN_ATTR_OPERATION_RESAMPLE_FWD_DESC, resampling(cudnn, view))
          .finalize();
  return Node(cudnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, cudnn.handle())
      .finalize();
}

/// The engine configurations that one of the library's heuristics proposes.
std::vector<Node> proposals(const Cudnn& cudnn, const Node& graph, cudnnBackendHeurMode_t mode) {
  const Node heuristic = Node(cudnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                             .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                             .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                             .finalize();
  std::vector<Node> found;
  std::vector<cudnnBackendDescriptor_t> slots(most_proposals);
  for (auto& slot : slots)
    slot = found.emplace_back(cudnn, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  const std::int64_t count =
      heuristic.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                     std::ssize(slots), static_cast<void*>(slots.data()));
  found.erase(found.begin() + std::min(count, std::ssize(found)), found.end());
  return found;
}

/// In cuDNN 9.14 this engine accepts bf16, but gives wrong results and reads past the input's end.
bool mishandles_bf16(const Cudnn& cudnn, const Node& configuration) {
  constexpr std::int64_t grouped_2d_engine = 3;
  const Node engine(cudnn, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendDescriptor_t slot = engine.get();
  configuration.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                     static_cast<void*>(&slot));
  std::int64_t index = 0;
  engine.read(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &index);
  return index == grouped_2d_engine;
}

Node compile(const Cudnn& cudnn, const Node& configuration) {
  return Node(cudnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
      .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
      .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, cudnn.handle())
      .finalize();
}

PoolKernel kernel_of(const Cudnn& cudnn, const Node& graph, const Node& plan,
                     const std::string& name) {
  std::int64_t workspace_bytes = 0;
  plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &workspace_bytes);
  const auto workspace =
      std::make_shared<Buffer>(cudnn.device().allocate(std::max(workspace_bytes, alignment)));
  const auto launch = [&cudnn, graph, plan, workspace](const PoolOperands& operands) {
    const Node arguments =
        Node(cudnn, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
            .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64,
                 std::vector{input_id, output_id})
            .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                 std::vector<const void*>{operands.input, operands.output})
            .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace->get())
            .finalize();
    MATDYNO_CUDNN(cudnn, cudnnBackendExecute, cudnn.handle(), plan.get(), arguments.get());
  };
  return {.launch = launch, .details = cudnn.details(name)};
}

/// Runs `step` for what it achieves. Most engines refuse most problems, each in its own way.
template <class Step>
void unless_refused(Step step) {
  try {
    step();
  } catch (const std::runtime_error&) {
    cudaGetLastError();
  }
}

}  // namespace

std::vector<PoolKernel> graph_pool_kernels(const Cudnn& cudnn, const RivalView& view, Type type) {
  std::vector<PoolKernel> kernels;
  for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    unless_refused([&] {
      const Node graph = operation_graph(cudnn, view, type);
      const char* source = mode == CUDNN_HEUR_MODE_A ? "heuristic" : "fallback";
      int rank = 0;
      for (const Node& configuration : proposals(cudnn, graph, mode)) {
        const std::string name = fmt::format("graph, {} {}", source, ++rank);
        unless_refused([&] {
          if (type == Type::bf16 && mishandles_bf16(cudnn, configuration)) return;
          kernels.push_back(kernel_of(cudnn, graph, compile(cudnn, configuration), name));
        });
      }
    });
  }
  return kernels;
}

}  // namespace matdyno::cuda
