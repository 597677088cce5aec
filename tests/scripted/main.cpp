#include "tests/scripted/device.hpp"
#include "tests/scripted/script.hpp"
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

std::unique_ptr<Device> open(const std::string& id) {
  const int ordinal = std::stoi(id.substr(id.find(':') + 1));
  const Json script = device_scripts().at(ordinal);
  const auto acts = script.value("open", std::vector<std::string>{""});
  perform(acts.at(std::min(count_event("opened-" + id), acts.size() - 1)));
  return std::make_unique<ScriptedDevice>(ordinal, script);
}

}  // namespace
}  // namespace matdyno::scripted

int main() {
  return matdyno::serve({.discover = matdyno::scripted::discover, .open = matdyno::scripted::open});
}
