/* Publishes 40 frames at 20 Hz, once there is a reader. */
#include <dds/dds.hpp>

#include <iostream>
#include <thread>

#include "demo.hpp"

using demo::msg::SensorData;

int main()
try {
    dds::domain::DomainParticipant participant(0);
    dds::topic::Topic<SensorData> topic(participant, "Demo/SensorData");
    dds::pub::DataWriter<SensorData> writer(dds::pub::Publisher(participant), topic);

    dds::core::cond::StatusCondition matched(writer);
    matched.enabled_statuses(dds::core::status::StatusMask::publication_matched());
    dds::core::cond::WaitSet waitset;
    waitset += matched;
    waitset.wait(dds::core::Duration(30));

    SensorData data;
    data.temperature(21.5f);
    for (int frame = 0; frame < 40; frame++) {
        data.header().frame_id(frame);
        writer << data;
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
