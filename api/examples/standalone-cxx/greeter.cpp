/* Sends itself one sample, through the ISO C++ API. */
#include <dds/dds.hpp>

#include <iostream>

#include "greeting.hpp"

int main()
try {
    dds::domain::DomainParticipant node(org::eclipse::cyclonedds::domain::default_id());
    dds::topic::Topic<Greeting> topic(node, "Greetings");
    dds::sub::DataReader<Greeting> reader(dds::sub::Subscriber(node), topic);
    dds::pub::DataWriter<Greeting> writer(dds::pub::Publisher(node), topic);
    writer << Greeting("Hello from Bora");

    dds::core::cond::StatusCondition arrival(reader);
    arrival.enabled_statuses(dds::core::status::StatusMask::data_available());
    dds::core::cond::WaitSet waitset;
    waitset += arrival;
    waitset.wait(dds::core::Duration(30));
    for (const auto &sample : reader.take())
        std::cout << sample.data().text() << " in domain " << node.domain_id() << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
