/* Prints frames from a listener, until their writer has gone. */
#include <dds/dds.hpp>

#include <iostream>

#include "demo.hpp"

using demo::msg::SensorData;

class Printer : public dds::sub::NoOpDataReaderListener<SensorData>
{
  public:
    dds::core::cond::GuardCondition done;

    void on_data_available(dds::sub::DataReader<SensorData> &reader) override
    {
        for (const auto &sample : reader.take()) {
            if (sample.info().valid())
                std::cout << "frame " << sample.data().header().frame_id() << ": "
                          << sample.data().temperature() << " degrees" << std::endl;
            if (sample.info().state().instance_state() != dds::sub::status::InstanceState::alive())
                done.trigger_value(true);
        }
    }
};

int main()
try {
    dds::domain::DomainParticipant participant(0);
    dds::topic::Topic<SensorData> topic(participant, "Demo/SensorData");
    dds::sub::qos::DataReaderQos qos;
    qos << dds::core::policy::Reliability::Reliable() << dds::core::policy::History::KeepAll();

    Printer printer; /* declared before the reader, so that it outlasts it */
    dds::sub::DataReader<SensorData> reader(dds::sub::Subscriber(participant), topic, qos, &printer,
                                            dds::core::status::StatusMask::data_available());

    dds::core::cond::WaitSet waitset;
    waitset += printer.done;
    waitset.wait();
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
