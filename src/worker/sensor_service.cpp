#include "worker/sensor_service.hpp"

namespace matdyno {

std::function<Json(const Json&)> sensor_service(
    std::function<std::unique_ptr<Sensor>(const DeviceInfo&)> open) {
  return [open = std::move(open), sensor = std::shared_ptr<Sensor>()](const Json& request) mutable {
    if (!request.contains("open")) return Json(sensor->read(request.at("read")));
    sensor = open(request.at("open"));
    return Json(sensor->info());
  };
}

}  // namespace matdyno
