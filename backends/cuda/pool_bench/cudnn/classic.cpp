#include "backends/cuda/pool_bench/cudnn/cudnn.hpp"

namespace matdyno::cuda {
namespace {

std::vector<int> as_ints(const RivalView::List& list) { return {list.begin(), list.end()}; }

std::shared_ptr<cudnnTensorStruct> describe(const Cudnn& cudnn, const RivalView::Tensor& tensor,
                                            Type type) {
  cudnnTensorDescriptor_t created = nullptr;
  MATDYNO_CUDNN(cudnn, cudnnCreateTensorDescriptor, &created);
  std::shared_ptr<cudnnTensorStruct> owner(
      created, MATDYNO_SYMBOL(cudnn.library(), cudnnDestroyTensorDescriptor));
  MATDYNO_CUDNN(cudnn, cudnnSetTensorNdDescriptorEx, created, CUDNN_TENSOR_NHWC, cudnn_type(type),
                tensor.sizes.size(), as_ints(tensor.sizes).data());
  return owner;
}

std::shared_ptr<cudnnPoolingStruct> describe(const Cudnn& cudnn, const RivalView& view) {
  cudnnPoolingDescriptor_t created = nullptr;
  MATDYNO_CUDNN(cudnn, cudnnCreatePoolingDescriptor, &created);
  std::shared_ptr<cudnnPoolingStruct> owner(
      created, MATDYNO_SYMBOL(cudnn.library(), cudnnDestroyPoolingDescriptor));
  const cudnnPoolingMode_t average = view.counts_padding
                                         ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                                         : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  MATDYNO_CUDNN(cudnn, cudnnSetPoolingNdDescriptor, created,
                view.op == PoolOp::max ? CUDNN_POOLING_MAX : average, CUDNN_PROPAGATE_NAN,
                view.windows.size(), as_ints(view.windows).data(), as_ints(view.pads_before).data(),
                as_ints(view.strides).data());
  return owner;
}

}  // namespace

PoolKernel classic_pool_kernel(const Cudnn& cudnn, const RivalView& view, Type type) {
  if (view.pads_after != view.pads_before)
    throw Unsupported("cuDNN has no ceil mode for this problem");
  const auto launch = [&cudnn, pooling = describe(cudnn, view),
                       input = describe(cudnn, view.input, type),
                       output = describe(cudnn, view.output, type)](const PoolOperands& operands) {
    const float one = 1;
    const float zero = 0;
    MATDYNO_CUDNN(cudnn, cudnnPoolingForward, cudnn.handle(), pooling.get(), &one, input.get(),
                  operands.input, &zero, output.get(), operands.output);
  };
  return {.launch = launch, .details = cudnn.details("cudnnPoolingForward")};
}

}  // namespace matdyno::cuda
