/* node pub|sub [DOMAIN CONFIGURATION]...: makes a participant with each configuration, or one in
 * the default domain, and then writes or reads on the last until it is interrupted. */
#include "count.hpp"

#include <dds/dds.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

static std::atomic<bool> interrupted;

static void run(const dds::domain::DomainParticipant &participant, bool writes)
{
    dds::topic::Topic<Count> topic(participant, "Counts");
    dds::pub::DataWriter<Count> writer = dds::core::null;
    dds::sub::DataReader<Count> reader = dds::core::null;
    if (writes)
        writer = dds::pub::DataWriter<Count>(dds::pub::Publisher(participant), topic);
    else
        reader = dds::sub::DataReader<Count>(dds::sub::Subscriber(participant), topic);
    std::cout << "ready in domain " << participant.domain_id() << std::endl;
    for (uint32_t count = 0; !interrupted; count++) {
        if (writes)
            writer.write(Count(count));
        else
            for (const auto &sample : reader.take())
                if (sample.info().valid())
                    std::cout << "sample " << sample.data().value() << std::endl;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

int main(int argc, char **argv)
try {
    std::signal(SIGINT, [](int) { interrupted = true; });
    std::vector<dds::domain::DomainParticipant> participants;
    for (int i = 2; i + 1 < argc; i += 2)
        participants.emplace_back(std::stoul(argv[i]), dds::domain::qos::DomainParticipantQos(),
                                  nullptr, dds::core::status::StatusMask::none(), argv[i + 1]);
    if (participants.empty())
        participants.emplace_back(org::eclipse::cyclonedds::domain::default_id());
    run(participants.back(), argc > 1 && std::string(argv[1]) == "pub");
} catch (const dds::core::Exception &exception) {
    std::cerr << exception.what() << std::endl;
    return 1;
}
