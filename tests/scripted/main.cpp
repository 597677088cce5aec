#include "tests/scripted/device.hpp"
#include "tests/scripted/script.hpp"
#include "tests/scripted/sensor.hpp"
#include "worker/sensor_service.hpp"
#include "worker/worker.hpp"

namespace matdyno::scripted {
namespace {

std::vector<Json> device_scripts() {
  const Json script = read_script();
  std::vector<Json> scripts;
  for (const Json& own : script.value("devices", Json::array({Json::object()})))
    scripts.emplace_back(script).update(own);
  return scripts;
}

std::vector<DeviceInfo> discover() {
  const std::string act = read_script().value("discover", "");
  if (act == "absent") throw Unsupported("no scripted device");
  perform(act);
  std::vector<DeviceInfo> devices;
  for (const Json& script : device_scripts())
    devices.push_back(ScriptedDevice(static_cast<int>(devices.size()), script).info());
  return devices;
}

int ordinal_of(const std::string& id) { return std::stoi(id.substr(id.find(':') + 1)); }

std::unique_ptr<Sensor> open_sensor(const DeviceInfo& device) {
  return make_sensor(device_scripts().at(ordinal_of(device.id)));
}

std::unique_ptr<Device> open(const std::string& id) {
  const int ordinal = ordinal_of(id);
  const Json script = device_scripts().at(ordinal);
  const auto acts = script.value("open", std::vector<std::string>{""});
  perform(acts.at(std::min(count_event("opened-" + id), acts.size() - 1)));
  return std::make_unique<ScriptedDevice>(ordinal, script);
}

}  // namespace
}  // namespace matdyno::scripted

int main() {
  return matdyno::serve(
      {.discover = matdyno::scripted::discover,
       .open = matdyno::scripted::open,
       .services = {{"sensor", matdyno::sensor_service(matdyno::scripted::open_sensor)}}});
}
