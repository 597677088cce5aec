#include "backends/sycl/sysman/sysman.hpp"

#include "matdyno/error.hpp"

namespace matdyno::intel {

std::unique_ptr<Sysman> open_sysman(const std::string& /*pci_address*/) {
  throw Unsupported("matdyno was built without Level Zero's headers, which libze-dev has");
}

}  // namespace matdyno::intel
